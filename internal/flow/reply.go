package flow

import (
	"io"
	"net/http"
)

// A Unit is the smallest part of a model's reply that can be judged: either bytes that
// may go to the client at once, or a whole tool call, whose bytes are held.
type Unit struct {
	Bytes []byte // valid until the next call of Next
	Call  *ToolCall
}

// A ReplyReader cuts one reply into units. It is used by one goroutine.
type ReplyReader interface {
	// Next returns io.EOF after the last unit of a complete reply. Any other error means that
	// the reply is broken and must be aborted. After a unit with a call, the caller must
	// Release or Refuse it first; what follows from that comes in later units.
	Next() (Unit, error)
	// Release lets the call through: as it came if arguments is nil, or else with those.
	Release(arguments []byte)
	// Refuse drops the call and every later one, says message in its place, and ends the turn normally.
	Refuse(message string)
	// KeepAlive returns bytes that restart the client's idle timer while a call is held, or nil.
	KeepAlive() []byte
	// Usage returns the token counts that the reply has given so far.
	Usage() Usage
}

// Usage is what a turn cost, in tokens. Input includes what was read from or written to a cache.
type Usage struct{ Input, Output int }

// A TextFilter edits one block of a model's text as it streams. Its whole output does not
// depend on how the text is cut.
type TextFilter interface {
	// Write returns what may be shown now.
	Write(text string) string
	// Close returns what was still held.
	Close() string
}

// A ReplyOpener reads a successful reply to a [Turn] of the named API. The body is already
// decoded. It returns nil, nil for a route that has no model output, such as a token count.
type ReplyOpener func(api string, r *Request, header http.Header, body io.Reader, text func() TextFilter) (ReplyReader, error)
