package judge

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

const maxReply = 1 << 20

// ask sends one chunk. The request has no option but the model, since
// endpoints disagree on temperature, token limits and response formats.
func (j *judge) ask(ctx context.Context, surface flow.Surface, text string) (opinion, error) {
	data, err := j.post(ctx, map[string]any{"model": j.options.Model, "messages": messages(surface, text)})
	if err != nil {
		return opinion{}, err
	}
	if !json.Valid(data) {
		return opinion{}, errors.New("its reply is not JSON\nhint: detect.judge.url is the API's base, which often ends in /v1")
	}
	reply := gjson.ParseBytes(data)
	if usage := reply.Get("usage"); usage.IsObject() && j.options.Used != nil {
		j.options.Used(Usage{InputTokens: int(usage.Get("prompt_tokens").Int()), OutputTokens: int(usage.Get("completion_tokens").Int())})
	}
	content := reply.Get("choices.0.message.content")
	if content.IsArray() {
		content = content.Get(`#(type=="text").text`)
	}
	if content.Str == "" {
		return opinion{}, errors.New("its reply has no answer in it" + j.reason(reply))
	}
	return parseOpinion(content.Str)
}

func (j *judge) post(ctx context.Context, body any) ([]byte, error) {
	endpoint, err := url.Parse(j.options.URL)
	if err != nil || endpoint.Host == "" || j.options.Client == nil {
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
	if key := strings.TrimSpace(j.options.Key); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	client := *j.options.Client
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
		return nil, fmt.Errorf("%s answered %d %s%s", endpoint.Host, reply.StatusCode, http.StatusText(reply.StatusCode), j.reason(gjson.ParseBytes(data)))
	}
	return data, nil
}

// reason returns the endpoint's own words on a failure, to end a message with. Some repeat the key.
func (j *judge) reason(reply gjson.Result) string {
	why := cmp.Or(reply.Get("error.message").Str, reply.Get("error").Str, reply.Get("message").Str,
		reply.Get("choices.0.message.refusal").Str, reply.Get("choices.0.finish_reason").Str)
	if why == "" {
		return ""
	}
	if key := strings.TrimSpace(j.options.Key); key != "" {
		why = strings.ReplaceAll(why, key, "[redacted]")
	}
	return ": " + plain.Quote(plain.Clip(why, maxPassage))
}
