// Package chat puts one question about an untrusted text to an OpenAI-compatible
// endpoint, with no tools and no history. Start with [Endpoint.Ask].
package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const (
	maxReply  = 1 << 20
	maxReason = 300
)

// An Endpoint is a model, and where to reach it.
type Endpoint struct {
	URL     string // the API's base, or the whole URL of its /chat/completions
	Model   string
	Key     string // "" sends none
	Client  *http.Client
	Setting string // the key that holds the URL in the settings, for hints
}

// A Reply is what the endpoint sent. With an error, all but Answer may still be set.
type Reply struct {
	Answer string      // without a reasoning model's thoughts or a code fence around it
	Usage  *flow.Usage // nil if the endpoint gave none
	Cut    bool        // the model ran out of tokens
	// Reason is the endpoint's own words on a failure, quoted. They may repeat the text.
	Reason string
}

// Ask sends the two messages. The request has no option but the model, since endpoints disagree
// on temperature, token limits and response formats. An error repeats nothing of the reply's body.
func (e Endpoint) Ask(ctx context.Context, system, user string) (Reply, error) {
	data, err := e.post(ctx, map[string]any{"model": e.Model, "messages": []map[string]string{
		{"role": "system", "content": system}, {"role": "user", "content": user},
	}})
	body := gjson.ParseBytes(data)
	if err != nil {
		return Reply{Reason: e.reason(body)}, err
	}
	if !json.Valid(data) {
		return Reply{}, fmt.Errorf("its reply is not JSON\nhint: %s is the API's base, which often ends in /v1", e.Setting)
	}
	reply := Reply{Cut: body.Get("choices.0.finish_reason").Str == "length"}
	if usage := body.Get("usage"); usage.IsObject() {
		reply.Usage = &flow.Usage{Input: int(usage.Get("prompt_tokens").Int()), Output: int(usage.Get("completion_tokens").Int())}
	}
	content := body.Get("choices.0.message.content")
	if content.IsArray() {
		content = content.Get(`#(type=="text").text`)
	}
	if content.Str == "" {
		reply.Reason = e.reason(body)
		return reply, errors.New("its reply has no answer in it")
	}
	reply.Answer = unwrap(content.Str)
	return reply, nil
}

// post returns the reply's body, also beside an error for its status.
func (e Endpoint) post(ctx context.Context, body any) ([]byte, error) {
	endpoint, err := url.Parse(e.URL)
	if err != nil || endpoint.Host == "" || e.Client == nil {
		return nil, errors.New("it has no valid URL, or no HTTP client")
	}
	if !strings.HasSuffix(endpoint.Path, "/chat/completions") {
		endpoint = endpoint.JoinPath("chat/completions")
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.String(), bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if key := strings.TrimSpace(e.Key); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	client := *e.Client
	// The text and the key go where the settings say, and nowhere else.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	reply, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("reach %s: %w", endpoint.Host, errors.Unwrap(err)) // without the URL, whose query may hold a key
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxReply+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read from %s: %w", endpoint.Host, err)
	case len(data) > maxReply:
		return nil, fmt.Errorf("its reply is larger than the limit of %d MiB", maxReply>>20)
	case reply.StatusCode != http.StatusOK:
		return data, fmt.Errorf("%s answered %d %s", endpoint.Host, reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return data, nil
}

// reason takes the key out, which some endpoints repeat.
func (e Endpoint) reason(body gjson.Result) string {
	why := cmp.Or(body.Get("error.message").Str, body.Get("error").Str, body.Get("message").Str,
		body.Get("choices.0.message.refusal").Str, body.Get("choices.0.finish_reason").Str)
	if why == "" {
		return ""
	}
	if key := strings.TrimSpace(e.Key); key != "" {
		why = strings.ReplaceAll(why, key, "[redacted]")
	}
	return plain.Quote(plain.Clip(why, maxReason))
}
