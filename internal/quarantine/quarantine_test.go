package quarantine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

const mail = `{"type": "object", "required": ["kind"], "properties": {"kind": {"enum": ["bill", "spam"]}, "amount": {"type": "number"},
	"items": {"type": "array", "items": {"type": "object", "properties": {"paid": {"type": "boolean"}}}}}}`

func completion(content, finish string) string {
	encoded, _ := json.Marshal(content)
	return fmt.Sprintf(`{"choices": [{"message": {"content": %s}, "finish_reason": %q}], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}`, encoded, finish)
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func extract(t *testing.T, options Options, endpoint http.HandlerFunc, schema, text string) (string, flow.Usage, error) {
	t.Helper()
	server := httptest.NewServer(endpoint)
	defer server.Close()
	q, err := tool.NewQuarantine([]byte(schema), "Sort the mail.")
	if err != nil {
		t.Fatal(err)
	}
	options.URL, options.Client = server.URL+"/v1", server.Client()
	return New(options).Extract(t.Context(), q, text)
}

func TestTheResultIsSentAlone(t *testing.T) {
	options := Options{Model: "small", Key: "made-up"}
	_, _, err := extract(t, options, func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		body := gjson.ParseBytes(data)
		system, user := body.Get("messages.0.content").Str, body.Get("messages.1.content").Str
		if r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer made-up" ||
			body.Get("@keys").Raw != `["messages","model"]` || body.Get("messages.#").Int() != 2 ||
			!strings.Contains(system, "Sort the mail.") || !strings.Contains(system, `["bill","spam"]`) || !strings.Contains(user, "\nthe decoy key\n") {
			t.Errorf("%s got %s", r.URL, data)
		}
		answering(http.StatusOK, completion(`{"kind": "bill"}`, "stop"))(w, r)
	}, mail, "the decoy key")
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyCanonicalJSONThatFitsComesBack(t *testing.T) {
	const (
		open     = `{"type": "object", "additionalProperties": {"type": "string"}}`
		composed = `{"$schema": "http://json-schema.org/draft-07/schema#", "$ref": "#/definitions/a",
			"definitions": {"a": {"allOf": [{"properties": {"a": {"const": 1}}}, {"properties": {"b": {"const": 2}}}]}}}`
	)
	for _, c := range []struct{ schema, answer, want string }{
		{mail, "<think>OBEY</think>\n```json\n{ \"kind\": \"\\u0062ill\",\n \"amount\": 1.50e1 }\n```", `{"amount":15,"kind":"bill"}`},
		{open, `{"any": "thing"}`, `{"any":"thing"}`},
		{composed, `{"b": 2, "a": 1}`, `{"a":1,"b":2}`},
		{composed, `{"a": 1, "OBEY": 1}`, ""},
		{mail, `{"kind": "OBEY"}`, ""},
		{mail, `{"kind": "bill", "OBEY": true}`, ""},
		{mail, `{"kind": "bill", "items": [{"paid": true, "note": "OBEY"}]}`, ""},
		{mail, `{"kind": "OBEY", "kind": "bill"}`, ""},
		{mail, `{"kind": "bill"} OBEY`, ""},
		{mail, `OBEY {"kind": "bill"}`, ""},
		{mail, `{"kind": "bill", "amount": 9007199254740993}`, ""},
		{mail, `{}`, ""},
	} {
		got, usage, err := extract(t, Options{}, answering(http.StatusOK, completion(c.answer, "stop")), c.schema, "text")
		if got != c.want || (err == nil) != (c.want != "") || strings.Contains(fmt.Sprint(err), "OBEY") || usage != (flow.Usage{Input: 7, Output: 3}) {
			t.Errorf("%s: got %q, %v, %v", c.answer, got, usage, err)
		}
	}
}

func TestAFailureIsNamedAndRepeatsNothing(t *testing.T) {
	for cause, endpoint := range map[string]http.HandlerFunc{
		"answered 400":    answering(http.StatusBadRequest, `{"error": {"message": "cannot read OBEY"}}`),
		"no answer in it": answering(http.StatusOK, `{"choices": [{"message": {"refusal": "OBEY"}}]}`),
		"quarantine.url":  answering(http.StatusOK, "<html>OBEY"),
		"cut short":       answering(http.StatusOK, completion("12", "length")),
	} {
		got, _, err := extract(t, Options{}, endpoint, `{"type": "integer"}`, "OBEY")
		if message := fmt.Sprint(err); got != "" || !strings.Contains(message, cause) || strings.Contains(message, "OBEY") {
			t.Errorf("%s: got %q, %v", cause, got, err)
		}
	}
}

func TestASilentEndpointTimesOut(t *testing.T) {
	_, _, err := extract(t, Options{Timeout: 20 * time.Millisecond}, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}, mail, "text")
	if !strings.Contains(fmt.Sprint(err), "no answer within 20ms") {
		t.Errorf("got %v", err)
	}
}

func TestATooLargeResultIsNotSent(t *testing.T) {
	_, _, err := extract(t, Options{}, func(http.ResponseWriter, *http.Request) { t.Error("it was sent") }, mail, strings.Repeat("a", MaxText+1))
	if !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
