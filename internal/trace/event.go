// Package trace records what each run read, called and sent, in a SQLite
// database that several processes write and read at once, and words it for
// people and programs. Start with [Open].
//
// Any text in an event may have been written by an attacker. Callers pass it as
// it is: it is clipped before it is stored, and escaped whenever it is shown.
package trace

import (
	"time"

	"drawbar/internal/flow"
)

// An Event is one thing that happened in a run.
type Event struct {
	RunID   string
	Time    time.Time // the store fills in a zero time
	Request uint64    // ties together the events of one request; 0 for none
	Payload Payload

	// The store sets these, and only an event that was read from it has them.
	ID   int64  // rises through the whole record
	Hash string // in hex, of this event and all before it; "" until it is chained
}

// A Payload is one of this package's types that has a [Kind].
type Payload interface {
	Kind() Kind
	// edited returns a copy, by value, with every text passed through edit.
	edited(edit editor) Payload
}

// Kind names a type of payload. The names are stored, and are part of the JSON.
type Kind string

// The kinds.
const (
	KindRunStarted  Kind = "run_started"
	KindRunEnded    Kind = "run_ended"
	KindSpanRead    Kind = "span_read"
	KindFinding     Kind = "finding"
	KindDecision    Kind = "decision"
	KindRequestDone Kind = "request_done"
	KindNotice      Kind = "notice"
)

// RunStarted is the first event of a run.
type RunStarted struct {
	Mode      string   `json:"mode"` // "run" or "serve"
	Command   []string `json:"command,omitempty"`
	Workspace string   `json:"workspace,omitempty"`
	Export    bool     `json:"export,omitempty"` // export was configured, and the workspace was not private
}

// RunEnded is the last event of a run that was not killed.
type RunEnded struct {
	Status int `json:"exit_status"`
}

// SpanRead says that a span went to the model for the first time. It holds no text.
type SpanRead struct {
	Surface flow.Surface `json:"surface"`
	Source  string       `json:"source,omitempty"`
	Call    string       `json:"call_id,omitempty"`
	Digest  string       `json:"digest"`
	Size    int          `json:"size"` // in bytes
}

// A Finding is a span that raised a signal. [NewFinding] makes one.
type Finding struct {
	Surface flow.Surface `json:"surface"`
	Source  string       `json:"source,omitempty"`
	Call    string       `json:"call_id,omitempty"`
	Host    string       `json:"host,omitempty"`
	Digest  string       `json:"digest"`
	Score   float64      `json:"score"`
	Signals []Signal     `json:"signals,omitempty"`
	Flagged bool         `json:"flagged"` // if not, it is for review
	Preview string       `json:"preview,omitempty"`
	Decoded string       `json:"decoded,omitempty"` // what hidden characters spell
}

// A Signal is one reason for a finding.
type Signal struct {
	Name     string        `json:"name"`
	Severity flow.Severity `json:"severity"`
	Line     int           `json:"line,omitempty"`
}

// A Decision is one reason why a request was allowed, refused or edited.
type Decision struct {
	Outcome   Outcome     `json:"outcome"`
	Cause     Cause       `json:"cause"`
	Reason    string      `json:"reason"` // a stable code
	Message   string      `json:"message,omitempty"`
	Hint      string      `json:"hint,omitempty"` // how the person could loosen the rule
	Host      string      `json:"host,omitempty"`
	Service   string      `json:"service,omitempty"`
	Effect    string      `json:"effect,omitempty"` // a [flow.Effect] by name, or "" for none
	Operation string      `json:"operation,omitempty"`
	Source    string      `json:"source,omitempty"`  // of the flagged span
	Call      string      `json:"call_id,omitempty"` // of the tool call
	Asked     bool        `json:"asked,omitempty"`   // a prompt was put, whether or not anyone answered
	Answer    flow.Answer `json:"answer,omitempty"`
	Approval
	DeniedBy  string `json:"denied_by,omitempty"` // as in [Approval], for a person's no
	DeniedVia string `json:"denied_via,omitempty"`
}

// An Approval says who let something pass.
type Approval struct {
	By  string `json:"approved_by,omitempty"`  // the person's log-in name
	Via string `json:"approved_via,omitempty"` // "terminal", "approvals" or "console"
}

// Outcome is what became of a request.
type Outcome string

// The outcomes. Anything else reads as a refusal.
const (
	Allow    Outcome = "allow"
	Deny     Outcome = "deny"
	Withhold Outcome = "withhold"
)

// Cause is the layer that a decision came from.
type Cause string

// The causes. Any other is shown under its own name.
const (
	CauseGuardrail   Cause = "guardrail"
	CauseNetwork     Cause = "network"
	CauseDetection   Cause = "detection"
	CauseCredential  Cause = "credential"
	CauseUnreadable  Cause = "unreadable"
	CauseSupplyChain Cause = "supply_chain"
)

// RequestDone is the one summary of a request, however it ended.
type RequestDone struct {
	Method   string        `json:"method"`
	Host     string        `json:"host"`
	Path     string        `json:"path,omitempty"` // may have a query, whose values are never stored
	Service  string        `json:"service,omitempty"`
	Effect   string        `json:"effect,omitempty"` // a [flow.Effect] by name, or "" for none
	ModelAPI string        `json:"model_api,omitempty"`
	Status   int           `json:"status"`            // as the client got it; 0 if it got none
	Refused  bool          `json:"refused,omitempty"` // Drawbar answered, and sent nothing on
	Sent     int64         `json:"bytes_sent"`        // of the body, to the server
	Received int64         `json:"bytes_received"`    // of the body, from the server
	Duration time.Duration `json:"duration_ns"`
	// Stopped says that a tool call in a model's reply was refused, which ended the turn.
	Stopped bool `json:"stopped,omitempty"`
	// The cost of a request to a model.
	InputTokens  int `json:"input_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`

	Decoys []string `json:"decoys,omitempty"` // names of the credentials that it used
	Error  string   `json:"error,omitempty"`
	Reason string   `json:"reason,omitempty"` // a stable code for why it passed or not
	Approval
}

// A Notice is something else that the person should know.
type Notice struct {
	Topic   string `json:"topic,omitempty"` // the tag of its log line, such as "sandbox"
	Message string `json:"message"`
}

// Kind implements [Payload].
func (RunStarted) Kind() Kind { return KindRunStarted }

// Kind implements [Payload].
func (RunEnded) Kind() Kind { return KindRunEnded }

// Kind implements [Payload].
func (SpanRead) Kind() Kind { return KindSpanRead }

// Kind implements [Payload].
func (Finding) Kind() Kind { return KindFinding }

// Kind implements [Payload].
func (Decision) Kind() Kind { return KindDecision }

// Kind implements [Payload].
func (RequestDone) Kind() Kind { return KindRequestDone }

// Kind implements [Payload].
func (Notice) Kind() Kind { return KindNotice }

// NewFinding describes a verdict on a span that was on its way to host. The
// preview is the passage of the most telling signal.
func NewFinding(span flow.Span, verdict flow.Verdict, host string) Finding {
	f := Finding{
		Surface: span.Surface, Source: span.Source, Call: span.Call, Host: host,
		Digest: span.Digest.String(), Score: verdict.Score, Flagged: verdict.Flagged(),
	}
	for _, s := range verdict.Signals {
		f.Signals = append(f.Signals, Signal{Name: s.Name, Severity: s.Severity, Line: s.Line})
		if f.Preview == "" {
			f.Preview = s.Passage
		}
		if f.Decoded == "" {
			f.Decoded = s.Decoded
		}
	}
	return f
}
