package aws

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/login/aws/sigv4"
)

// aboutKeys reports whether the service has calls that name an access key.
func aboutKeys(claim *sigv4.Claim) bool { return claim.Service == "iam" || claim.Service == "sts" }

// withRealKeyID lets IAM be asked about a key by its decoy, which is all that the sandbox knows it by.
func (k *keeper) withRealKeyID(out *http.Request, r *flow.Request, verified *sigv4.Verified) (*http.Request, error) {
	if !aboutKeys(verified.Claim) || r.Length == 0 || r.Header.Get("Content-Encoding") != "" {
		return out, nil
	}
	form, err := r.Body.Bytes(maxForm)
	if err != nil {
		return nil, err
	}
	pairs := strings.Split(string(form), "&")
	at := slices.IndexFunc(pairs, func(pair string) bool { return strings.HasPrefix(pair, "AccessKeyId=") })
	if at < 0 {
		return out, nil
	}
	named := k.lookUp(k.byDecoy, strings.TrimPrefix(pairs[at], "AccessKeyId="))
	if named == nil || !named.mayGoTo(r.Target, false) {
		return out, nil
	}
	keys, err := named.keys(out.Context())
	if err != nil {
		return nil, err
	}
	pairs[at] = "AccessKeyId=" + keys.id.Reveal()
	edited := strings.Join(pairs, "&")
	out = out.Clone(out.Context())
	out.Header.Del("Content-Length")
	out.ContentLength, out.TransferEncoding = int64(len(edited)), nil
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(edited)), nil }
	out.Body, err = out.GetBody()
	return out, err
}
