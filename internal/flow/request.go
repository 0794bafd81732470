// Package flow holds the values that pass through the gate, and the interfaces
// of the parts that describe them. It does no I/O and reads no clock.
//
// A transport makes a [Request]. Inspectors describe it as [Facts], which hold
// no verdict. Policy turns facts into a decision, which may put a [Prompt] to a person.
package flow

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A Request is what the client sent, decoys still in place. Nobody changes it.
type Request struct {
	Method string
	Target Target
	URL    *url.URL // only Path, RawPath and RawQuery count
	Header http.Header
	Length int64 // of the body as sent: 0 if there is none, -1 if not stated
	Body   Body  // never nil
}

// ErrTooLarge is wrapped by errors for input past a stated limit.
var ErrTooLarge = errors.New("too large")

// A Body lets inspectors read a request's body without using it up. Both methods
// undo Content-Encoding, may be called again, and fail rather than cut short.
// A body that nobody opens is streamed.
type Body interface {
	// Open reads from the start. What is read is spooled, to disk if need be.
	Open() (io.ReadCloser, error)
	// Bytes returns the whole body, which the caller must not change, or an
	// error wrapping ErrTooLarge if it decodes to more than limit.
	Bytes(limit int64) ([]byte, error)
}

// Upgrade returns the protocol that the client asks to switch to, in lower case, or "".
func (r *Request) Upgrade() string {
	if !httpguts.HeaderValuesContainsToken(r.Header["Connection"], "upgrade") {
		return ""
	}
	return strings.ToLower(r.Header.Get("Upgrade"))
}

// Line returns "METHOD /path?query", as sent.
func (r *Request) Line() string { return r.Method + " " + r.URL.RequestURI() }

// A Reply is a whole answer of our own.
type Reply struct {
	Status      int
	ContentType string
	Header      http.Header // any further headers
	Body        []byte
	// Phrase, if set, follows the status on HTTP/1, for clients that print nothing else.
	Phrase string
	// Fixed keeps a 403 from taking the status of its reason, which the client would hide or retry.
	Fixed bool
}

// TextReply returns message as plain text.
func TextReply(status int, message string) Reply {
	return Reply{Status: status, ContentType: "text/plain; charset=utf-8", Body: []byte(message + "\n")}
}

// JSONReply returns value as JSON. It panics on a value that JSON cannot hold.
func JSONReply(status int, value any) Reply {
	var body strings.Builder
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // some clients show the raw body to a person
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return Reply{Status: status, ContentType: "application/json", Body: []byte(body.String())}
}
