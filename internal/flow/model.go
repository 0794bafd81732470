package flow

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
)

// Surface is the kind of place that a span holds in a model request.
type Surface string

// The surfaces. The first three are also the public names that `scan --jsonl` takes.
const (
	ToolResult      Surface = "tool_result"      // also file mentions, sub-agents' answers and hook output
	Rules           Surface = "rules"            // rules files and skill bodies
	ToolDescription Surface = "tool_description" // also MCP server instructions and skill lists
	Instructions    Surface = "instructions"     // the rest of the system prompt, and what the user typed
)

// A Digest identifies a text by its content.
type Digest [sha256.Size]byte

// DigestOf returns the digest of text.
func DigestOf(text string) Digest { return sha256.Sum256([]byte(text)) }

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// A Span is a piece of text on its way to the model. Its [Turn] holds the text.
type Span struct {
	Surface Surface
	Source  string // the file, URL, command or tool that it came from; outside text
	Call    string // id of the tool call that produced it, if any
	Tool    string // the tool that produced it or that it describes, named as in [ToolCall]; "" if unknown
	Digest  Digest
	Sealed  bool // in a block that the provider signed, so it cannot be edited
	Typed   bool // the user typed it: the agent did not add it, and no model wrote it
}

// A Turn is one request to a model.
type Turn interface {
	// API names the wire format, such as "anthropic".
	API() string
	// Spans lists every span, wherever it sits in the history.
	Spans() []Span
	// Text returns the text of Spans()[i].
	Text(i int) string
	// Arguments returns those of the call that produced Spans()[i], as JSON or free text, or nil.
	Arguments(i int) []byte
	// Offers lists each tool that the request names, deferred ones included, and
	// each URL that it tells the provider to fetch.
	Offers() []Offer
	// Offered reports whether the model may call a tool. That is also so for any name in a deferred
	// namespace, and for any name at all if the provider holds tools that the request does not list.
	Offered(name string) bool
	// Conversation returns the id that the agent gives its conversation, or "". It is outside text.
	Conversation() string
	// Edit returns the decoded body with the edits, and every other byte as it was. It fails
	// for new text in a sealed span and for the removal of a fixed offer. Swaps pass over
	// what the provider produced and signed.
	Edit(e Edits) ([]byte, error)
}

// A ModelReader recognises model traffic on any host. It is used concurrently.
type ModelReader interface {
	// Read returns nil, nil if r is not a request to a model. An error means that
	// it is one, but malformed, ambiguous, too large (ErrTooLarge) or on a
	// transport that cannot be inspected (ErrUpgrade).
	Read(r *Request) (Turn, error)
	// Refuse words message in the provider's envelope, in the form that r's client
	// shows once. It reports false if r is not a request to a model.
	Refuse(r *Request, status int, message string) (Reply, bool)
}

// A Detector judges one text. It is used concurrently, and its verdict depends
// on its arguments alone. An error means that the text was not fully judged.
type Detector interface {
	Scan(surface Surface, text string) (Verdict, error)
}

// Severity says whether a signal is enforced.
type Severity string

// High flags a span. Medium is logged for review and never enforced.
const (
	High   Severity = "high"
	Medium Severity = "medium"
)

// A Signal is one reason for suspicion.
type Signal struct {
	Name     string // stable, such as "zero_width"
	Severity Severity
	Line     int    // of the first occurrence, from 1
	Passage  string // the text around it, unescaped; at most a few hundred characters
	Decoded  string // what hidden characters spell, if anything
}

func (s Signal) String() string { return s.Name + "(" + string(s.Severity) + ")" }

// A Verdict is a detector's opinion of a text. The zero value is clean.
type Verdict struct {
	Score   float64  // 0 to 1
	Signals []Signal // one for each name, the most telling first
}

// Flagged reports whether any signal is of high severity.
func (v Verdict) Flagged() bool {
	return slices.ContainsFunc(v.Signals, func(s Signal) bool { return s.Severity == High })
}

// ErrNotReady is wrapped by a [Detector]'s error while a model that should read the text cannot run.
var ErrNotReady = errors.New("the model tier is not running")

// ErrUpgrade is a [ModelReader]'s error for model traffic that asks for a WebSocket.
var ErrUpgrade = errors.New("model traffic is inspected over HTTP only, not over a WebSocket")
