package flow

import (
	"io"
	"net/http"
	"net/url"
)

// A Service describes the calls of one guarded API. It is used concurrently.
type Service interface {
	// Name is the service's key under [guardrails].
	Name() string
	// Match says whether r is this service's when no endpoint says so. It reads no body.
	Match(r *Request) Match
	// Inspect returns what r would do: at least one operation. A call that it
	// does not know is never a read, and one whose body it cannot read takes
	// the worst effect that its route allows.
	Inspect(r *Request) []Operation
	// Refuse words message so that the service's real clients print it.
	Refuse(r *Request, message string) Reply
}

// Match is how a service knows a request for its own.
type Match int

// A match by host opens the host for reads. A match by shape only adds the guardrail.
const (
	NoMatch Match = iota
	ByShape
	ByHost
)

// Effect is what an operation does. The zero value is the worst.
type Effect int

// The effects, from worst to mildest.
const (
	Destructive Effect = iota // deletes or irreversibly discards resources, data or history
	Write                     // creates or changes state, or runs code
	Read                      // changes no stored state and runs no code
)

func (e Effect) String() string { return [...]string{"destructive", "write", "read"}[e] }

// An Operation is one thing that a request would do.
type Operation struct {
	Effect Effect
	// Summary is the exact operation, for a person: "delete pods/web in namespace shop".
	// It is the same for each retry or fallback of one user action.
	Summary string
	// Detail is more for a person who must approve it, such as the body. Optional.
	Detail string
	// Scope is the narrowest thing that a grant can cover, such as "acme/shop".
	// Empty means the whole host.
	Scope string
	// Series names a user action that takes several different requests, such as an image
	// push or a multipart upload, in words that follow "the rest of". Allowing one
	// operation once allows the others of its series that are no worse, at the same
	// target, until one that is Last has passed or a minute goes by without any.
	Series string
	Last   bool
	// Unread says why part of the call could not be inspected, if so.
	Unread error
	// Probe, if set, can settle on a milder Effect with the server's help.
	Probe *Probe
}

// Worst returns the worst effect among ops.
func Worst(ops []Operation) Effect {
	worst := Read
	for _, op := range ops {
		worst = min(worst, op.Effect)
	}
	return worst
}

// A Probe is a read that the gate sends to the request's own target, with the
// client's Authorization header, on behalf of an inspector.
type Probe struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
	// Settle returns the operation as the answer shows it to be, which may hold
	// another probe. It need not read to the end. If the probe fails, the operation stands.
	Settle func(status int, body io.Reader) Operation
}
