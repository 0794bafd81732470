package llm_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/llm/wire"
)

func TestARespeltRequestIsStillReadAsAModels(t *testing.T) {
	const contents = `{"contents":[{"parts":[{"text":"Hello."}]}]}`
	for _, r := range []*flow.Request{
		flowtest.Request(t, "post", chatURL, []byte(`{`+hello+`}`)),
		flowtest.Request(t, http.MethodGet, geminiURL, []byte(contents), "X-HTTP-Method-Override", "POST"),
		flowtest.Request(t, http.MethodPut, geminiURL+"?%24httpMethod=POST", []byte(contents)),
		post(t, "https://any.example/chat;a/completions;b=c", `{`+hello+`}`),
		post(t, `https://any.example/v1\chat\completions`, `{`+hello+`}`),
		post(t, "https://g.example/models/m;x:generateContent;y", contents),
		post(t, chatURL, `{`+hello+`}`, "Content-Type", "application/json; charset=UTF-8"),
	} {
		if turn := mustRead(t, newReader(), r); turn.Text(0) != "Hello." {
			t.Errorf("%s: read as\n%s", r.Line(), listing(t, turn))
		}
	}
}

func TestATypeThatCouldChangeTheTextIsRefused(t *testing.T) {
	for want, headers := range map[string][]string{
		"utf-7":         {"Content-Type", "application/json; charset=utf-7"},
		"more than one": {"Content-Type", "application/json", "Content-Type", "application/x-protobuf"},
	} {
		if _, err := newReader().Read(post(t, chatURL, `{`+hello+`}`, headers...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", headers, err)
		}
	}
}

func TestOneMoreThanALimitOfNumberIsRefusedByName(t *testing.T) {
	many := func(element string, n int) string { return "[" + strings.Repeat(element+",", n) + element + "]" }
	for content, want := range map[string]string{
		`{"messages":` + many(`{}`, wire.MaxValues) + `}`:                     "1048576 JSON values",
		`{"metadata":{"a":` + many(`0`, wire.MaxValues) + `}}`:                "1048576 JSON values",
		`{"messages":` + many(`{"role":"user","content":"a"}`, 262_144) + `}`: "262144 spans",
	} {
		if _, err := newReader().Read(post(t, messagesURL, content)); !errors.Is(err, flow.ErrTooLarge) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", content, err, want)
		}
	}
}
