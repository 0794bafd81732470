package vault

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

// Routes that answer with a short-lived token. Those that make a lasting one are left out:
// it is shown once, and its owner would be left with a decoy that ends with the run.
var (
	tokenRoute = lazy.Regexp(`/(token|access_?token|auth|authenticate|login|exchange|oauth[\w.]*|` +
		`(registration|remove)-token|installations/[^/]+/access_tokens)$`)
	serviceAccountRoute = lazy.Regexp(`/serviceaccounts/[^/]+/token$`)
	tokenFields         = []string{"access_token", "accessToken", "token", "id_token", "refresh_token", "status.token", "auth.client_token"}
	tokenDetails        = []string{"expires_in", "issued_at", "token_type", "scope"}
	tokenValue          = lazy.Regexp(`^[\w.~+/=:,*-]*$`)
)

// An Issue is a reply that may hand out tokens.
type Issue struct {
	// OnlyToken says, after Read, that a registry's realm has answered with a token and no other text.
	OnlyToken bool

	vault   *Vault
	request *flow.Request
	route   string
	realms  []realm
	swapped Swapped
	proven  bool
	// replacements has each token as the reply spells it, and then its decoy.
	replacements []string
	err          error
}

// IssueIn returns nil unless reply's body may hold a token. Swapped is what was put in r. Vouched
// says that a guarded service sent the reply, and so may speak for other hosts.
func (v *Vault) IssueIn(r *flow.Request, swapped Swapped, vouched bool, reply *http.Response) *Issue {
	media := mediaType(reply.Header)
	if reply.StatusCode/100 != 2 || media == "text/event-stream" || strings.HasPrefix(media, "application/grpc") {
		return nil
	}
	i := &Issue{vault: v, request: r, route: routeOf(r), realms: v.realmsAt(endpointOf(r)), swapped: swapped}
	switch post := r.Method == http.MethodPost; {
	case i.forRegistry():
	case post && i.isBatch() && (vouched || len(swapped) > 0):
	case len(swapped) > 0 && tokenRoute().MatchString(i.route) && (post || media == "application/json"):
	default:
		return nil
	}
	i.proven = v.loginOf(r).proven() && !slices.ContainsFunc(swapped, func(s swap) bool { return s.unproven })
	return i
}

func (i *Issue) forRegistry() bool {
	return len(i.realms) > 0 || slices.Contains(registryTokenPaths, i.route)
}

// Read returns body with a decoy for each token that was minted from a real credential. One that
// was given without any stays as it is, and is remembered as the service's own.
func (i *Issue) Read(body []byte) ([]byte, error) {
	text := string(body)
	switch {
	case i.isBatch():
		i.readBatch(text)
	case gjson.Valid(text):
		i.OnlyToken = len(i.realms) > 0 && holdsOnlyToken(gjson.Parse(text))
		for _, field := range tokenFields {
			if value := gjson.Get(text, field); value.Type == gjson.String {
				i.replace(value.Raw, quoted(i.token(field, value.Str)))
			}
		}
	case serviceAccountRoute().MatchString(i.route): // in protobuf or YAML; the decoy has the same length
		for _, token := range webToken().FindAllString(text, -1) {
			i.replace(token, i.token("token", token))
		}
	default: // GitHub answers with a form, unless it is asked for JSON
		for param := range strings.SplitSeq(strings.TrimSpace(text), "&") {
			if name, value := cutParam(param); slices.Contains(tokenFields, name) {
				i.replace(param, name+"="+i.token(name, value))
			}
		}
	}
	if i.err != nil || len(i.replacements) == 0 {
		return body, i.err
	}
	return []byte(strings.NewReplacer(i.replacements...).Replace(text)), nil
}

// holdsOnlyToken reports whether reply has the fields of a token reply alone, and no words in them.
func holdsOnlyToken(reply gjson.Result) bool {
	only := reply.IsObject()
	reply.ForEach(func(name, value gjson.Result) bool {
		only = only && (slices.Contains(tokenFields, name.Str) || slices.Contains(tokenDetails, name.Str)) && tokenValue().MatchString(value.String())
		return only
	})
	return only
}

func (i *Issue) replace(spelled, with string) {
	if len(i.swapped) > 0 {
		i.replacements = append(i.replacements, spelled, with)
	}
}

// token returns what the client gets for a token. It belongs where its parent does.
func (i *Issue) token(field, token string) string {
	if len(i.swapped) == 0 {
		i.noteAnonymous(token)
		return token
	}
	e := &entry{}
	for _, parent := range i.swapped {
		e.Hosts, e.UnsafePlainHosts = union(e.Hosts, parent.Hosts), union(e.UnsafePlainHosts, parent.UnsafePlainHosts)
		e.Headers, e.AuthorizationOnly, e.Query, e.Custom = parent.Headers, parent.AuthorizationOnly, parent.Query, parent.Custom
	}
	e.allow(i.request.Target)
	for _, r := range i.realms {
		if r.near && i.request.URL.Query().Has("service") {
			e.allow(r.registry)
		}
	}
	if field == "refresh_token" {
		e.issuer = endpointOf(i.request)
	}
	return i.mint(e, token)
}

func (i *Issue) mint(e *entry, token string) string {
	if token == "" || i.vault.IsDecoy(token) {
		return token
	}
	const suffix = " (a token made from it)"
	parent := i.swapped[0]
	e.Name, e.Login, e.Secret, e.unproven = strings.TrimSuffix(parent.Name, suffix)+suffix, parent.Login, NewSecret(token), !i.proven
	decoy, err := i.vault.mint(e)
	i.err = cmp.Or(i.err, err)
	return decoy
}

func (i *Issue) noteAnonymous(token string) {
	if !i.proven {
		return
	}
	for _, r := range i.realms {
		i.vault.noteIssued(r.registry, token)
	}
	// Any other path could be a file that a stranger has put on the site.
	if slices.Contains(registryTokenPaths, i.route) {
		i.vault.noteIssued(i.request.Target, token)
	}
}
