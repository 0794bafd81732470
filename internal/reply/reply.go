// Package reply cuts a model's reply into the units that the gate judges. Text passes at
// once, through a filter; a tool call is held until it is whole and has been released.
// What is not edited passes byte for byte. docs/model-replies.md has the rules.
//
// A framing cuts the body into frames. A dialect reads each frame as it arrives, and
// leaves on it the edits to make once the calls in it have been decided.
package reply

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm"
	"drawbar/internal/sse"
)

// The limits, far above what any model writes.
const (
	MaxArguments = 8 << 20      // of one call; a larger one is Unread
	MaxFrame     = sse.MaxEvent // one event, or a reply that is not streamed
	MaxHeld      = 256 << 20    // all that is kept of one reply, bookkeeping included
)

var (
	errFrameTooLarge = fmt.Errorf("a part of it is %w: the limit is %d MiB", flow.ErrTooLarge, MaxFrame>>20)
	errHeldTooLarge  = fmt.Errorf("what must be held back is %w: the limit is %d MiB", flow.ErrTooLarge, MaxHeld>>20)
	errCutShort      = fmt.Errorf("it ends too early: %w", io.ErrUnexpectedEOF)
)

// A dialect is one API's replies.
type dialect interface {
	// read takes in a frame that holds JSON, or the end mark of Chat Completions.
	read(f *frame)
	// complete reports whether a stream may end here.
	complete() bool
	// keepAlive returns what restarts the idle timer of a client that reads events.
	keepAlive() string
}

// dialects choose by the first frame that holds JSON.
var dialects = map[string]func(r *reader, first value) dialect{
	"anthropic":        hosted,
	"bedrock":          func(r *reader, _ value) dialect { return newConverse(r) },
	"openai-chat":      func(r *reader, _ value) dialect { return newChat(r) },
	"openai-responses": func(r *reader, _ value) dialect { return newResponses(r) },
	"gemini":           func(r *reader, _ value) dialect { return newGemini(r) },
}

// hosted allows for Bedrock and Vertex, which serve other makers' models on Anthropic's routes.
func hosted(r *reader, first value) dialect {
	switch {
	case first.get("type").exists(), first.get("content").exists():
	case first.get("choices").exists():
		return newChat(r)
	case first.get("output").get("message").exists():
		return newConverse(r)
	}
	return newAnthropic(r)
}

// withoutOutput are the ends of routes whose replies the agent neither shows nor acts on.
var withoutOutput = []string{
	"/count_tokens", "/count-tokens", "/count-tokens:rawpredict", ":counttokens", "/responses/input_tokens",
	"/messages/batches", "/responses/compact", "/cachedcontents",
}

// Open is the [flow.ReplyOpener] for every API that Drawbar reads. It reads nothing yet.
//
// While a call is still arriving, Next returns an empty unit for each event that it
// holds, so that the caller can look at its clock and send what KeepAlive returns.
func Open(api string, r *flow.Request, header http.Header, body io.Reader, text func() flow.TextFilter) (flow.ReplyReader, error) {
	choose := dialects[api]
	if choose == nil {
		return nil, fmt.Errorf("read the model's reply: the API %q is not known", api)
	}
	if llm.EndsWith(strings.ToLower(path.Clean(r.URL.Path)), withoutOutput...) {
		return nil, nil
	}
	return &reader{
		in: bufio.NewReader(body), choose: choose, newFilter: text, maxFrame: MaxFrame, maxHeld: MaxHeld,
		binary: strings.Contains(strings.ToLower(header.Get("Content-Type")), "amazon.eventstream"),
		arrays: api == "gemini",
	}, nil
}
