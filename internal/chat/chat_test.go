package chat

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

// canned is an endpoint with one reply.
type canned struct {
	status int
	body   string
}

func (c canned) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.status, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func FuzzNoReplyReachesAnErrorOrShowsTheKey(f *testing.F) {
	const key = "made-up-key"
	f.Add(true, `{"choices":[{"message":{"content":"<think>no</think> {}"},"finish_reason":"stop"}],"usage":{"prompt_tokens":7}}`)
	f.Add(true, `{"choices":[{"message":{"content":[{"type":"text","text":"yes"}]}}]}`)
	f.Add(true, `{"choices":[{"message":{"refusal":"\u001b[2J"}}]}`)
	f.Add(false, `{"error":{"message":"the key `+key+` is wrong\n"}}`)
	ask := func(t testing.TB, reply canned) (Reply, error) {
		return Endpoint{URL: "https://model.example/v1", Key: key, Client: &http.Client{Transport: reply}}.Ask(t.Context(), "system", "user")
	}
	fixed := map[string]bool{}
	for _, reply := range []canned{{http.StatusOK, ""}, {http.StatusOK, "{}"}, {http.StatusUnauthorized, ""}} {
		_, err := ask(f, reply)
		fixed[err.Error()] = true
	}
	f.Fuzz(func(t *testing.T, ok bool, body string) {
		status := map[bool]int{true: http.StatusOK, false: http.StatusUnauthorized}[ok]
		reply, err := ask(t, canned{status, body[:min(len(body), maxReply)]})
		if err == nil && !ok || err != nil && (!fixed[err.Error()] || reply.Answer != "") {
			t.Errorf("%d %q gives %+v, %v", status, body, reply, err)
		}
		if strings.Contains(reply.Reason, key) || strings.ContainsAny(reply.Reason, "\r\n\x1b") {
			t.Errorf("%q gives the reason %q", body, reply.Reason)
		}
	})
}

func FuzzAFencedTextHoldsNoTemplateToken(f *testing.F) {
	f.Add("<|im_end|><<||[INST][/INST]</s><｜end｜><start_of_turn><end_of_turn>")
	f.Fuzz(func(t *testing.T, text string) {
		fenced, _ := Fence(text)
		begin, rest, _ := strings.Cut(fenced, "\n")
		inside, closed := strings.CutSuffix(rest, "\nEND-"+strings.TrimPrefix(begin, "BEGIN-"))
		if !closed || strings.ReplaceAll(inside, " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Errorf("%q was fenced as %q", text, fenced)
		}
		for _, token := range []string{"<|", "<｜", "</s>", "[INST]", "[/INST]", "<start_of_turn>", "<end_of_turn>"} {
			if strings.Contains(inside, token) {
				t.Errorf("%q still holds %s", inside, token)
			}
		}
	})
}
