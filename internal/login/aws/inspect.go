package aws

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"weak"

	"drawbar/internal/flow"
	"drawbar/internal/login/aws/sigv4"
	awsservice "drawbar/internal/service/aws"
	"drawbar/internal/service/call"
)

const (
	// maxForm is the guardrail's limit too, which takes a larger form to be destructive.
	maxForm = 32 << 20
	// maxClaimed bounds the hosts that the vault is told of, since buckets are without number.
	maxClaimed = 256
)

// Inspect implements [vault.Keeper].
func (k *keeper) Inspect(r *flow.Request, found *flow.Credentials) {
	ids := sigv4.KeyIDs(r.Header, r.URL.RawQuery)
	var claim *sigv4.Claim
	if len(ids) > 0 {
		claim, _ = sigv4.Parse(r.Header, r.URL.RawQuery) // Send says what is wrong with it
	}
	forS3 := claim != nil && claim.ForS3()
	for n, use := range found.Decoys {
		if i := k.lookUp(k.byName, use.Name); i != nil {
			found.Decoys[n].Belongs = i.mayGoTo(r.Target, forS3)
		}
	}
	if claim != nil && !claim.Expires.IsZero() && k.now().Before(claim.Expires) {
		k.inTime.Add(weak.Make(r), struct{}{})
	}

	if !isDownloadLink(r, ids) {
		k.findForeign(r, append(ids, keyIDsInForm(r)...), found)
	}
	if found.Foreign != "" || claim != nil && aboutKeys(claim) {
		k.claimHost(r.Target)
	}
}

// claimHost tells the vault that the decoys belong at t, if it is AWS's: no list of patterns could. The vault
// then knows that we hold a log-in there, and takes a key id in the body for no theft.
func (k *keeper) claimHost(t flow.Target) {
	if !awsservice.OwnEndpoint(t) {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	// Those that came since the last time are at the end.
	if told, known := k.claimed[t]; known || len(k.claimed) < maxClaimed {
		for _, i := range k.all[told:] {
			k.vault.Watch(i.name, i.decoy.AccessKeyID, flow.Hosts{flow.Exactly(t)})
		}
		k.claimed[t] = len(k.all)
	}
}

// findForeign judges the keys that signed r, in place of the vault, which knows fewer of them.
func (k *keeper) findForeign(r *flow.Request, ids []string, found *flow.Credentials) {
	if found.Foreign != "" && slices.ContainsFunc(r.Header["Authorization"], isSignature) {
		rest := *r
		rest.Header = r.Header.Clone()
		rest.Header["Authorization"] = slices.DeleteFunc(rest.Header["Authorization"], isSignature)
		found.Foreign = k.vault.Inspect(&rest).Foreign
	}
	var foreign []string
	for _, id := range ids {
		if i := cmp.Or(k.lookUp(k.byDecoy, id), k.lookUp(k.byRealID, id)); i == nil || i.stranger {
			foreign = append(foreign, id)
		}
	}
	if len(foreign) > 0 {
		mac := hmac.New(sha256.New, k.vault.Key("aws fingerprint"))
		mac.Write([]byte(strings.Join(append(foreign, found.Foreign), "\x00")))
		found.Foreign = hex.EncodeToString(mac.Sum(nil)[:8])
	}
}

func isSignature(authorization string) bool {
	return strings.HasPrefix(authorization, "AWS4-") || strings.HasPrefix(authorization, "AWS ")
}

// isDownloadLink reports whether r fetches a presigned object, as registries and release pages have
// clients do. That tells its owner no more than an unsigned URL would, and the host is asked about as for one.
func isDownloadLink(r *flow.Request, ids []string) bool {
	if len(ids) == 0 || r.Length != 0 || r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	return awsservice.Service{}.Match(r) != flow.ByHost
}

// keyIDsInForm finds the signatures that the query protocol also takes in a body.
func keyIDsInForm(r *flow.Request) []string {
	if r.Length == 0 || r.Method != http.MethodPost || !awsservice.OwnEndpoint(r.Target) || !awsservice.TakesForms(r) || !call.MayBeForm(r) {
		return nil
	}
	form, err := r.Body.Bytes(maxForm)
	if err != nil {
		return []string{"unread"}
	}
	return sigv4.KeyIDs(nil, string(form))
}
