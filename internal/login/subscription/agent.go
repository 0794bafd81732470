package subscription

import (
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// An agent is how one program keeps and renews its log-in.
type agent struct {
	name     string // of the credential
	again    string // how to log in again
	variable string // the credential of package discover that holds the same kind of token, if any

	file   string                 // in the sandbox's HOME
	folder func(host.Host) string // on the host
	// locks returns those that the agent holds around a refresh, and around a write of its file.
	locks func(file string) (refresh, write []lock)

	read   func(document) (tokens, error)
	write  func(doc document, issued *grant, newLogin bool) // changes doc as the agent would
	inside func(doc document, decoys tokens) document       // the sandbox's file
	// complete adds to a new log-in what the agent would ask its vendor before saving it. It may be nil.
	complete func(*store, *grant)

	accessLike, refreshLike string
	webTokens               bool // the agent reads claims from its tokens

	client     string   // its OAuth client id
	tokenHosts []string // the first is where it refreshes
	tokenPath  string
	revokePath string
	refreshAs  string // the media type of its refresh request
	scope      string // which a log-in must have to be of use, if any
	// sharedIssuer says that the token endpoint also serves programs that are none of our business.
	sharedIssuer bool
	// lendsSecret says that a refresh takes a client secret, which ships with the agent and not with Drawbar.
	// The sandbox is told the true expiry, so that the agent asks in time, and sends it.
	lendsSecret bool

	routes map[string]*regexp.Regexp // by host, the paths that get the access token
}

// tokens are a log-in, real or decoy.
type tokens struct {
	access, refresh, id   string
	expiry, refreshExpiry time.Time // zero if not known
	client, scope         string    // if the file names them
}

func (t tokens) exist() bool { return t.access != "" || t.refresh != "" }

// lasts reports whether the access token is good for longer than span.
func (t tokens) lasts(span time.Duration) bool {
	return t.access != "" && (t.expiry.IsZero() || time.Until(t.expiry) > span)
}

var errExpired = errors.New("it has expired")

func (t tokens) lapsed() error {
	if !t.lasts(0) && (t.refresh == "" || !t.refreshExpiry.IsZero() && t.refreshExpiry.Before(time.Now())) {
		return errExpired
	}
	return nil
}

func https(names []string) (hosts flow.Hosts) {
	for _, name := range names {
		hosts = append(hosts, flow.HostPattern{Host: name, Port: 443})
	}
	return hosts
}

func (a *agent) hosts() flow.Hosts { return https(slices.Sorted(maps.Keys(a.routes))) }

// ownHosts are those at which a decoy is no theft, though not all of them get a real token.
func (a *agent) ownHosts() flow.Hosts { return append(a.hosts(), https(a.tokenHosts)...) }

// isAt reports whether a lenient server would take r for a request to that path of the issuer.
func (a *agent) isAt(r *flow.Request, route string) bool {
	return r.Target.TLS && slices.Contains(a.tokenHosts, r.Target.Host) && strings.EqualFold(path.Clean("/"+r.URL.Path), route)
}

// handsOut matches the routes that make another credential, or end the log-in.
var handsOut = lazy.Regexp(`(?i)[/_:-](api[_-]?keys?|token|credentials?|secrets?|trusted_devices|bridge|` +
	`remote/control|enroll|register|revoke|logout(_all)?)(/|\.|$)`)

// barred says why r may not have the access token, or is "".
func (a *agent) barred(r *flow.Request) string {
	route, allowed := strings.TrimSuffix(r.URL.Path, "/"), a.routes[r.Target.Host]
	switch {
	case handsOut().MatchString(route):
		return "the " + a.name + " may not be used to make or revoke a credential"
	case allowed == nil || !allowed.MatchString(route),
		route != "" && route != path.Clean(route) || strings.ContainsAny(route, `\%;`): // a server may read another path in it
		return "the " + a.name + " goes only to the routes that its agent needs"
	}
	return ""
}
