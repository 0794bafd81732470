package vault

import (
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// An endpoint is one path of one server.
type endpoint struct {
	flow.Target
	path string
}

func endpointOf(r *flow.Request) endpoint { return endpoint{r.Target, r.URL.Path} }

// A realm is where a container registry sends its clients for tokens.
// See https://distribution.github.io/distribution/spec/auth/token/.
type realm struct {
	endpoint
	registry flow.Target
	// near says that the two have one owner, as far as names can tell. Only then do
	// secrets pass between them, since any server can name any realm.
	near bool
}

const maxRealms = 64

var bearerRealm = lazy.Regexp(`(?i)^Bearer +(?:[^ ,]+ *, *)*realm="(https?://[^"]+)"`)

// takes reports whether e is for the registry, and so for its realm.
func (r realm) takes(e *entry) bool { return r.near && e.mayGoTo(r.registry) }

// Challenged reports whether reply is a registry's routine demand for a token, and notes where it points.
func (v *Vault) Challenged(r *flow.Request, reply *http.Response) bool {
	if reply.StatusCode != http.StatusUnauthorized || !strings.HasPrefix(path.Clean(r.URL.Path)+"/", "/v2/") {
		return false
	}
	for _, challenge := range reply.Header["Www-Authenticate"] {
		named := bearerRealm().FindStringSubmatch(challenge)
		if named == nil {
			continue
		}
		u, t, ok := parseLink(named[1])
		if !ok {
			continue
		}
		v.mu.Lock()
		defer v.mu.Unlock()
		v.realms = slices.DeleteFunc(v.realms, func(known realm) bool { return known.registry == r.Target })
		v.realms = append(v.realms[max(0, len(v.realms)+1-maxRealms):],
			realm{endpoint{t, u.Path}, r.Target, t.TLS == r.Target.TLS && siteOf(t) == siteOf(r.Target)})
		return true
	}
	return false
}

func (v *Vault) realmsAt(at endpoint) []realm {
	v.mu.RLock()
	defer v.mu.RUnlock()
	var realms []realm
	for _, r := range v.realms {
		if r.endpoint == at {
			realms = append(realms, r)
		}
	}
	return realms
}

func parseLink(link string) (*url.URL, flow.Target, bool) {
	u, err := url.Parse(link)
	if err != nil {
		return nil, flow.Target{}, false
	}
	t, err := flow.TargetOf(u)
	return u, t, err == nil
}

// siteOf returns the part of a host's name that one owner has registered.
func siteOf(t flow.Target) string {
	if t.Loopback() {
		return "localhost"
	}
	if _, err := netip.ParseAddr(t.Host); err != nil {
		if site, err := publicsuffix.EffectiveTLDPlusOne(t.Host); err == nil {
			return site
		}
	}
	return t.Host
}
