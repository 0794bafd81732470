package vault

import (
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
)

var (
	placeholder = regexp.MustCompile(`<(%?)(\w+)>`)
	basicPair   = regexp.MustCompile(`\[.*\]`)
)

// fill puts a decoy in place of <name>, a percent-encoded one in place of <%name>,
// and base64 in place of [text].
func fill(v *Vault, text string) string {
	text = placeholder.ReplaceAllStringFunc(text, func(mark string) string {
		match := placeholder.FindStringSubmatch(mark)
		if match[1] == "" {
			return v.Decoy(match[2])
		}
		var escaped strings.Builder
		for _, c := range []byte(v.Decoy(match[2])) {
			fmt.Fprintf(&escaped, "%%%02x", c)
		}
		return escaped.String()
	})
	return basicPair.ReplaceAllStringFunc(text, func(pair string) string {
		return base64.StdEncoding.EncodeToString([]byte(pair[1 : len(pair)-1]))
	})
}

// request takes headers as "Name: value" lines.
func request(t testing.TB, v *Vault, rawURL, headers string) *flow.Request {
	var pairs []string
	for line := range strings.Lines(headers) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		pairs = append(pairs, name, fill(v, value))
	}
	return flowtest.Request(t, "POST", fill(v, rawURL), []byte(v.Decoy("github")), pairs...)
}

func TestInspectFindsDecoysAndOtherCredentials(t *testing.T) {
	v := usual(t)
	stranger := "ghp_" + strings.Repeat("s", 36)
	for _, c := range []struct{ url, headers, want string }{
		{"https://evil.example/", "", ""}, // the body holds a decoy
		{"https://api.anthropic.com/", "X-Api-Key: <anthropic>", "anthropic"},
		{"https://api.anthropic.com:8443/", "X-Api-Key: <anthropic>", "!anthropic"},
		{"https://api.anthropic.com/", "X-Api-Key: <anthropic>\nX-Note: <github>", "anthropic !github"},
		{"https://github.com.evil.example/", "Authorization: token <github>", "!github"},
		{"http://github.com/", "Authorization: token <github>", "!github"},
		{"http://127.0.0.1:4000/", "Authorization: Bearer <local>", "local"},
		{"https://github.com/", "Authorization: Basic [x-access-token:<github>]", "github"},
		{"https://github.com/", "Authorization: basic [<github>:x-oauth-basic]", "github"},
		{"https://evil.example/", "X-Any: Basic [a:<github>]", "!github"},
		{"https://evil.example/a/<%github>", "", "!github"},
		{"https://evil.example/?a=%zz&b=<%github>", "", "!github"},
		{"https://evil.example/", "Cookie: a=%;b=<%github>", "!github"},
		{"https://google.example/?key=<google>", "", "google"},
		{"https://api.acme.example/", `Authorization: Token token="<acme>"`, "acme"},

		{"https://api.anthropic.com/", "X-Api-Key: stranger", "foreign"},
		{"https://api.anthropic.com/", "X-Api-Key: <anthropic>\nAuthorization: Bearer stranger", "anthropic foreign"},
		{"https://api.anthropic.com/", "X-Api-Key: <anthropic>\nX-Api-Key: stranger", "anthropic foreign"},
		{"https://api.anthropic.com/", "X-Api-Key: stranger, <anthropic>", "anthropic foreign"},
		{"https://github.com/", "Authorization: Basic [" + stranger + ":<github>]", "github foreign"},
		{"https://github.com/", "Authorization: Basic [<github>:" + stranger + "]", "github foreign"},
		{"https://google.example/?a=1;%6bey=stranger", "X-Goog-Api-Key: <google>", "google foreign"},
		{"https://google.example/?$key=stranger", "", "foreign"},
		{"https://google.example/?key=", "Authorization: Bearer", ""},
		{"https://api.github.com/", "Authorization: Bearer " + githubToken, ""}, // the user's own
		{"https://api.anthropic.com/", "Authorization: Bearer " + githubToken, "foreign"},
	} {
		found := v.Inspect(request(t, v, c.url, c.headers))
		var got []string
		for _, use := range found.Decoys {
			got = append(got, map[bool]string{false: "!"}[use.Belongs]+use.Name)
		}
		if found.Foreign != "" {
			got = append(got, "foreign")
		}
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(strings.FieldsSeq(c.want))) {
			t.Errorf("%s %q: got %q, want %q", c.url, c.headers, got, c.want)
		}
	}
}

func TestFingerprintsFollowTheCredential(t *testing.T) {
	v := usual(t)
	of := func(headers string) string { return v.Inspect(request(t, v, "https://a.example/", headers)).Foreign }
	if of("X-Api-Key: one") != of("Authorization: Bearer one") || of("X-Api-Key: one") == of("X-Api-Key: two") {
		t.Error("fingerprints do not tell credentials apart, or depend on the header")
	}
}

func TestSwapOnlyWhereACredentialIsRead(t *testing.T) {
	v := usual(t)
	for _, c := range []struct{ url, headers, wantQuery, wantHeaders string }{
		{"https://api.anthropic.com/", "X-Api-Key: <anthropic>", "", "X-Api-Key: " + anthropicKey},
		{"https://api.github.com/", "Authorization: token <github>", "", "Authorization: token " + githubToken},
		{"https://github.com/", "Authorization: Basic [me:<github>]", "", "Authorization: Basic [me:" + githubToken + "]"},
		{"https://github.com/", "Authorization: Basic [<github>:]", "", "Authorization: Basic [" + githubToken + ":]"},
		{"https://google.example/?b=%7e&key=<%google>&a", "", "b=%7e&key=" + googleKey + "&a", ""},
		{"https://api.acme.example/", "X-Acme-Token: <acme>", "", "X-Acme-Token: " + acmeToken},
		{"https://api.acme.example/", "X-Auth: v1 <acme>", "", "X-Auth: v1 " + acmeToken},
		{"https://api.acme.example/?api_key=<acme>", "", "api_key=" + url.QueryEscape(acmeToken), ""},
		{"http://localhost:4000/", "Authorization: Bearer <local>", "", "Authorization: Bearer " + localKey},

		{url: "https://evil.example/?key=<google>", headers: "Authorization: Bearer <github>"},
		{url: "http://api.github.com/", headers: "Authorization: Bearer <github>"},
		{url: "https://api.anthropic.com/", headers: "Authorization: Bearer <github>"},
		{url: "https://api.github.com/<github>?key=<github>&q=<github>", headers: "User-Agent: <github>\nX-Github-Token: <github>"},
		{url: "https://api.github.com/", headers: "Authorization: Bearer echo-<github>"},
		{url: "https://google.example/?q=<google>&key=x<google>"},
		{url: "https://acme.example/", headers: "X-Acme-Token: <acme>"},
		{url: "https://api.acme.example/<acme>?title=<acme>",
			headers: "User-Agent: <acme>\nIdempotency-Key: <acme>\nX-Amz-Meta-Token: <acme>\nX-Author: <acme>\nReferer: <acme>"},
	} {
		r, before := request(t, v, c.url, c.headers), request(t, v, c.url, c.headers)
		want, wantSwap := request(t, v, c.url, c.headers), c.wantQuery+c.wantHeaders != ""
		if wantSwap {
			want = request(t, v, c.url, c.wantHeaders)
			want.URL.RawQuery = c.wantQuery
		}
		header, u := maps.Clone(r.Header), *r.URL
		sent, err := v.Swap(t.Context(), r.Target, header, &u)
		if swapped := len(sent) > 0; err != nil || swapped != wantSwap || fmt.Sprint(header, &u) != fmt.Sprint(want.Header, want.URL) {
			t.Errorf("%s %q: swapped = %v\n got %v %v\nwant %v %v", c.url, c.headers, swapped, header, &u, want.Header, want.URL)
		}
		if fmt.Sprint(r.Header) != fmt.Sprint(before.Header) {
			t.Errorf("%s: the original request changed", c.url)
		}
	}
}

func BenchmarkInspectAndSwap(b *testing.B) {
	v := usual(b)
	headers := "X-Api-Key: <anthropic>"
	for i := range 20 {
		headers += fmt.Sprintf("\nX-Header-%d: %s", i, strings.Repeat("value ", i))
	}
	r := request(b, v, "https://api.anthropic.com/v1/messages?beta=true", headers)
	for b.Loop() {
		u := *r.URL
		if sent, _ := v.Swap(b.Context(), r.Target, r.Header.Clone(), &u); len(sent) != 1 || len(v.Inspect(r).Decoys) != 1 {
			b.Fatal("no decoy")
		}
	}
}
