package discover

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

var bearerRealm = regexp.MustCompile(`(?i)^Bearer\s+(?:.*,\s*)?realm="(https://[^"]+)"`)

// realms lets a registry's password go to the token server that the registry names,
// which may be another host. Every client of a registry takes its word for that.
type realms struct {
	vault *vault.Vault

	mu     sync.Mutex
	logins []realmLogin
}

type realmLogin struct {
	registry   flow.Hosts
	credential vault.Credential // with the token server among its hosts, once that is known
}

func (f *Found) keepRealms(v *vault.Vault) {
	k := &realms{vault: v}
	for _, l := range f.registries {
		if c := f.named(l.credential); c.Name != "" {
			k.logins = append(k.logins, realmLogin{c.Hosts, c})
		}
	}
	if len(k.logins) > 0 {
		v.Keep(k)
	}
}

func (*realms) Inspect(*flow.Request, *flow.Credentials) {}

func (k *realms) Send(out *http.Request, r *flow.Request, next vault.Send) (*http.Response, error) {
	// A token server may compare this with the real user name.
	if user, password, _ := out.BasicAuth(); user == anyUser && out.URL.Query().Get("account") == anyUser && k.vault.IsDecoy(password) {
		out = out.Clone(out.Context())
		params := slices.DeleteFunc(strings.Split(out.URL.RawQuery, "&"), func(param string) bool { return param == "account="+anyUser })
		out.URL.RawQuery = strings.Join(params, "&")
	}
	reply, err := next(out)
	// Only the answer to the ping, in which the agent chooses nothing that a server might repeat.
	if err == nil && reply.StatusCode == http.StatusUnauthorized && r.Target.TLS && r.URL.RequestURI() == "/v2/" {
		for _, challenge := range reply.Header.Values("WWW-Authenticate") {
			k.learn(r.Target, challenge)
		}
	}
	return reply, err
}

func (k *realms) learn(registry flow.Target, challenge string) {
	match := bearerRealm.FindStringSubmatch(challenge)
	if match == nil {
		return
	}
	realm, err := parseBase(match[1])
	if err != nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for i := range k.logins {
		l := &k.logins[i]
		if l.registry.Match(registry) && len(l.credential.Hosts) == len(l.registry) && !l.registry.Match(realm.target) {
			bind(&l.credential, realm.target)
			_, _ = k.vault.Put(l.credential) // the vault has accepted it before
		}
	}
}
