package call_test

import (
	"errors"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/call"
)

func TestPathsSplitBeforeOrAfterDecoding(t *testing.T) {
	for _, c := range []struct {
		path, decoded, escaped string
		tidy                   bool
	}{
		{"/", "", "", true},
		{"/a/b/", "a|b", "a|b", true},
		{"/a%2Fb/%63", "a|b|c", "a/b|c", true},
		{"/a%252Fb", "a%2Fb", "a%2Fb", true},
		{"/a//b", "a||b", "a||b", false},
		{"/a/%2e%2e", "a|..", "a|..", false},
	} {
		u := flowtest.Request(t, "GET", "https://a.test"+c.path, nil).URL
		decoded, escaped := strings.Join(call.Segments(u), "|"), strings.Join(call.EscapedSegments(u), "|")
		if tidy := call.Tidy(call.Segments(u)); decoded != c.decoded || escaped != c.escaped || tidy != c.tidy {
			t.Errorf("got %q, %q, %t for %+v", decoded, escaped, tidy, c)
		}
	}
}

func TestEscapedSegmentsGivesBackWhatWasEscaped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		var want []string
		rawURL := "https://a.test"
		for range 1 + random.IntN(4) {
			var segment string
			for range 1 + random.IntN(4) {
				segment += []string{"a", "/", "%", "%2F", "?", " ", "é", ".", ";"}[random.IntN(9)]
			}
			want, rawURL = append(want, segment), rawURL+"/"+url.PathEscape(segment)
		}
		if got := call.EscapedSegments(flowtest.Request(t, "GET", rawURL, nil).URL); !slices.Equal(got, want) {
			t.Fatalf("%s: got %q, want %q", rawURL, got, want)
		}
	}
}

func TestRoutesMatchByPosition(t *testing.T) {
	for path, want := range map[string]bool{
		"repos/a/refs/x": true, "repos/refs/tags/x/y": true,
		"repos/a/refs": false, "repos/refs/x": false, "x/repos/a/refs/x": false, "repos/a/ref/x": false, "repos/a/refs|tags/x": false,
	} {
		if got := call.Route("repos/*/refs|tags/**").Match(strings.Split(path, "/")); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
	if call.Route("a/*").Match([]string{"a", "b", "c"}) {
		t.Error("a route matched the start of a longer path")
	}
}

func TestOverridesAddMethods(t *testing.T) {
	const parts = "--b\r\nContent-Disposition: form-data; name=\"_method\"\r\n\r\ndelete\r\n--b--\r\n"
	for _, c := range []struct{ query, header, value, body, want string }{
		{"", "X-HTTP-Method-Override", "put, Delete", "", "POST DELETE PUT"},
		{"", "X_HTTP_Method_Override", "DELETE", "", "POST DELETE"},
		{"", "X-HTTP-Method", "nonsense", "", "POST"},
		{"?a=%zz;%5Fmethod=delete", "Accept", "*/*", "", "POST DELETE"},
		{"", "Accept", "*/*", "a=1&_method=DELETE", "POST DELETE"},
		{"", "Content-Type", "application/json", "a=1&_method=DELETE", "POST"},
		{"", "Content-Type", "multipart/form-data; boundary=b", parts, "POST DELETE"},
		{"", "Content-Type", "multipart/form-data; boundary=c", parts, "error"},
		{"", "Accept", "*/*", strings.Repeat("a", 1001), "error"},
	} {
		methods, err := call.FormMethods(flowtest.Request(t, "POST", "https://a.test/"+c.query, []byte(c.body), c.header, c.value), 1000)
		if got := strings.Join(methods, " "); (err != nil) != (c.want == "error") || err == nil && got != c.want {
			t.Errorf("got %q, %v for %+v", got, err, c)
		}
	}
}

func TestJSONIsExactAndLimited(t *testing.T) {
	read := func(body string) (bool, error) {
		var value struct {
			Force bool `json:"force"`
		}
		err := call.JSON(flowtest.Request(t, "POST", "https://a.test/", []byte(body)), 40, &value)
		return value.Force, err
	}
	for body, want := range map[string]bool{`{"force":true}`: true, `{"\u0066orce":true}`: true, `{"Force":true}`: false, "": false} {
		if got, err := read(body); got != want || err != nil {
			t.Errorf("%s: got %t, %v", body, got, err)
		}
	}
	for _, body := range []string{`{"force":true,"force":false}`, `{} {}`, "{\"a\":\"\xff\"}"} {
		if _, err := read(body); err == nil {
			t.Errorf("%s: no error", body)
		}
	}
	if _, err := read(strings.Repeat(" ", 41)); !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestDetailSaysWhatItLeavesOut(t *testing.T) {
	deep := strings.Repeat("[", 5000) + strings.Repeat("]", 5000)
	for body, want := range map[string]string{
		"":                                 "",
		`{"a":[1],"b":"<"}`:                "{\n  \"a\": [\n    1\n  ],\n  \"b\": \"<\"\n}",
		`{"a":1,"a":2}`:                    `{"a":1,"a":2}`,
		deep:                               deep,
		"PK\x00":                           "(the body is binary, and is not shown)",
		"a" + strings.Repeat("é", 200<<10): "(only the first 256 KiB are shown)\na" + strings.Repeat("é", 128<<10-1),
	} {
		if got := call.Detail(flowtest.Request(t, "POST", "https://a.test/", []byte(body))); got != want {
			t.Errorf("%.40q: got %.80q", body, got)
		}
	}
}

func TestWordQuotesAllButOnePlainWord(t *testing.T) {
	for text, want := range map[string]string{"pods/web": "pods/web", "": `""`, "a b": `"a b"`, `a"`: `"a\""`, "a\u202e": `"a<U+202E>"`} {
		if got := call.Word(text); got != want {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func FuzzFormValuesFindsWhatTheStandardParserDoes(f *testing.F) {
	f.Add("a=1&%5Fmethod=x+y&_method&b=%zz")
	f.Fuzz(func(t *testing.T, form string) {
		standard, _ := url.ParseQuery(form)
		got := call.FormValues(form, "_method")
		for _, value := range standard["_method"] {
			if !slices.Contains(got, value) {
				t.Errorf("%q lacks %q", got, value)
			}
		}
	})
}
