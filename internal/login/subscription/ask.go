package subscription

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// An ask is what the sandbox sends to a token endpoint.
type ask struct {
	kind   askKind
	barred string
	media  string
	fields url.Values
}

type askKind int

const (
	unrelated askKind = iota
	refreshing
	loggingIn
)

// readFields takes in the query too, and every spelling of a name that a server might.
func readFields(r *flow.Request) (fields url.Values, media string, ok bool) {
	content, err := r.Body.Bytes(maxMessage)
	if err != nil {
		return nil, "", false
	}
	fields, media = url.Values{}, asForm
	if gjson.ValidBytes(content) {
		gjson.ParseBytes(content).ForEach(func(name, value gjson.Result) bool {
			fields.Add(strings.ToLower(name.Str), value.String())
			return true
		})
		content, media = nil, asJSON
	}
	form, err := url.ParseQuery(string(content) + "&" + r.URL.RawQuery)
	for name, values := range form {
		name = strings.ToLower(name)
		fields[name] = append(fields[name], values...)
	}
	return fields, media, err == nil && (len(content) == 0 || strings.HasPrefix(r.Header.Get("Content-Type"), asForm))
}

func (k *keeper) readAsk(r *flow.Request) ask {
	fields, media, ok := readFields(r)
	a := ask{media: media, fields: fields}
	hasCode := fields.Has("code") || fields.Has("device_code")
	switch {
	case !ok && !k.sharedIssuer:
		a.barred = "the log-in cannot be read, and could leave a real token in the sandbox"
	case !ok:
	case fields.Get("grant_type") == "refresh_token" && fields.Get("refresh_token") == k.decoy.refresh:
		a.kind = refreshing
	case k.holdsDecoy(fields), hasCode && fields.Has("expires_in"): // as `claude setup-token` sends
		a.barred = "the " + k.name + " may not be used to make another credential"
	case hasCode && slices.Contains(fields["client_id"], k.client):
		a.kind = loggingIn
		// With no project there is no sandbox, and no telling whose file the client saves to.
		if k.host.Project == "" {
			a.kind, a.barred = unrelated, "the client could save its decoys over the real "+k.name+", so log in on the host without the proxy"
		}
	case hasCode && !k.sharedIssuer:
		a.barred = "this kind of log-in would leave a real token in the sandbox"
	}
	return a
}

func (k *keeper) holdsDecoy(fields url.Values) bool {
	all := fields.Encode()
	return slices.ContainsFunc([]string{k.decoy.access, k.decoy.refresh, k.decoy.id}, func(decoy string) bool {
		return strings.Contains(all, url.QueryEscape(decoy))
	})
}

func (k *keeper) logsOut(r *flow.Request) bool {
	if !k.isAt(r, k.revokePath) {
		return false
	}
	fields, _, _ := readFields(r)
	return k.holdsDecoy(fields)
}

func (k *keeper) inspectAsk(r *flow.Request, found *flow.Credentials) {
	a := k.readAsk(r)
	if found.Barred = a.barred; a.kind == unrelated && slices.ContainsFunc(found.Decoys, k.isOurs) {
		found.Barred = "the " + k.name + " may not be used to make another credential"
	}
	if issued, ok := k.pending.Load(r); ok {
		found.NewLogin = k.describe(issued.(*grant))
	}
}

// answerRefresh gives the same decoys again, once the host's log-in is known to work.
func (k *keeper) answerRefresh(out *http.Request, a ask) (*http.Response, error) {
	k.busy.Lock()
	defer k.busy.Unlock()
	margin := refreshMargin
	if k.lendsSecret {
		k.clientSecret, margin = a.fields.Get("client_secret"), askedMargin
	}
	held, err := k.current(margin, "")
	if err != nil {
		return nil, k.failure(err)
	}
	return answer(out, http.StatusOK, k.decoyGrant(held)), nil
}

func (k *keeper) failure(err error) error {
	return &vault.LoginError{Name: k.name, Login: k.again, Err: err}
}

func (k *keeper) decoyGrant(held tokens) document {
	decoys := k.decoysOf(held)
	life := usualLife
	if !decoys.expiry.IsZero() {
		life = time.Until(decoys.expiry)
	}
	// Some clients read it into 32 bits.
	reply := document{"token_type": "Bearer", "access_token": decoys.access, "refresh_token": decoys.refresh, "expires_in": min(int64(life.Seconds()), 1<<31-1)}
	update(reply, "id_token", decoys.id)
	update(reply, "scope", held.scope)
	return reply
}

func answer(out *http.Request, status int, reply document) *http.Response {
	content, _ := json.Marshal(reply) // it holds only what JSON can
	return &http.Response{
		StatusCode: status, Request: out, ContentLength: int64(len(content)), Body: io.NopCloser(bytes.NewReader(content)),
		Header: http.Header{"Content-Type": {asJSON}, "Content-Length": {strconv.Itoa(len(content))}, "Cache-Control": {"no-store"}},
	}
}
