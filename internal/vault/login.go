package vault

import (
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
)

const maxLogin = 64 << 10

// registryTokenPaths are where registries usually have their realm.
var registryTokenPaths = []string{"/token", "/jwt/auth", "/v2/auth", "/v2/token", "/oauth2/token", "/service/token"}

// A login is what a client posts to a token endpoint (RFC 6749, sections 4 and 6).
type login struct {
	fields url.Values
	body   []byte
	isJSON bool
	unread bool // so it could hold anybody's credential
}

func (l login) secrets() []string {
	return slices.Concat(l.fields["refresh_token"], l.fields["password"])
}

// proven reports whether the answer is for the account of a credential that we can see.
func (l login) proven() bool {
	return !l.unread && !slices.ContainsFunc([]string{"code", "device_code", "assertion", "subject_token"}, l.fields.Has)
}

// routeOf returns a path as a lenient server would route it.
func routeOf(r *flow.Request) string {
	return strings.TrimSuffix(strings.ToLower(path.Clean("/"+r.URL.Path)), ".json")
}

func mediaType(header http.Header) string {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return media
}

const formType = "application/x-www-form-urlencoded"

func (v *Vault) loginOf(r *flow.Request) login {
	if r.Method != http.MethodPost {
		return login{}
	}
	route := routeOf(r)
	surely := strings.Contains(route, "/oauth") && tokenRoute().MatchString(route) || len(v.realmsAt(endpointOf(r))) > 0
	if !surely && !strings.HasSuffix(route, "token") && !slices.Contains(registryTokenPaths, route) {
		return login{}
	}
	body, err := r.Body.Bytes(maxLogin)
	l := login{fields: r.URL.Query(), body: body}
	switch {
	case err != nil:
		l.unread = surely
	case gjson.ValidBytes(body):
		l.isJSON = true
		gjson.ParseBytes(body).ForEach(func(name, value gjson.Result) bool {
			l.fields.Add(strings.ToLower(name.Str), value.String())
			return true
		})
	case len(body) == 0 || mediaType(r.Header) == formType:
		for param := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return r == '&' || r == ';' }) {
			l.fields.Add(cutParam(param))
		}
	default:
		l.unread = surely
	}
	if !surely && !l.fields.Has("grant_type") {
		return login{}
	}
	return l
}

// SwapLogin returns r's body with a real credential in it, or nil. A server could be made to store
// a body, so only two kinds of endpoint get one: a registry's realm, and the issuer of a refresh token.
func (v *Vault) SwapLogin(ctx context.Context, r *flow.Request) ([]byte, Swapped, error) {
	l, at := v.loginOf(r), endpointOf(r)
	for _, decoy := range l.secrets() {
		v.mu.RLock()
		entries := slices.Clone(v.byDecoy[decoy])
		v.mu.RUnlock()
		for _, e := range entries {
			if e.source == nil || e.issuer != at && !v.atRealm(e, at) {
				continue
			}
			secret, err := v.secretOf(ctx, e)
			if err != nil {
				return nil, nil, err
			}
			s := swap{e, secret}
			return s.inLogin(l), Swapped{s}, nil
		}
	}
	return nil, nil, nil
}

func (v *Vault) atRealm(e *entry, at endpoint) bool {
	return slices.ContainsFunc(v.realmsAt(at), func(r realm) bool { return r.takes(e) })
}

func (s swap) inLogin(l login) []byte {
	replacement := func(name, value string) (string, bool) {
		if name == "username" && s.sent.user != "" {
			return s.sent.user, true
		}
		return s.sent.Reveal(), value == s.decoy && (name == "refresh_token" || name == "password")
	}
	var parts []string
	if !l.isJSON {
		for param := range strings.SplitSeq(string(l.body), "&") {
			name, value := cutParam(param)
			if text, ok := replacement(name, value); ok {
				param = name + "=" + url.QueryEscape(text)
			}
			parts = append(parts, param)
		}
		return []byte(strings.Join(parts, "&"))
	}
	gjson.ParseBytes(l.body).ForEach(func(name, value gjson.Result) bool {
		if text, ok := replacement(name.Str, value.Str); ok {
			value.Raw = quoted(text)
		}
		parts = append(parts, name.Raw+":"+value.Raw)
		return true
	})
	return []byte("{" + strings.Join(parts, ",") + "}")
}

func quoted(text string) string {
	literal, _ := json.Marshal(text) // a string cannot fail
	return string(literal)
}
