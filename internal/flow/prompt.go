package flow

import "time"

// An Answer is a person's reply to a prompt.
type Answer string

// The answers. Anything else, the zero value included, refuses.
const (
	NoAnswer     Answer = ""
	Deny         Answer = "deny"
	AllowOnce    Answer = "once"
	AllowQuarter Answer = "15m"
	AllowRun     Answer = "run"
	AllowAlways  Answer = "always"
	Withhold     Answer = "withhold"
)

// A Prompt is every question about one request. All its text but the choices'
// labels may have been written by an attacker.
type Prompt struct {
	ID        string     `json:"id"`
	RunID     string     `json:"run_id"`
	Questions []Question `json:"questions"`
	Choices   []Choice   `json:"choices"` // the last one always refuses
	Deadline  time.Time  `json:"deadline"`
}

// A Question is one thing to approve.
type Question struct {
	Title     string `json:"title"`            // "Destructive call to kubernetes at kube.example:6443"
	Operation string `json:"operation"`        // the exact operation, or the source of flagged text
	Detail    string `json:"detail,omitempty"` // a body or the flagged text; may have many lines
	Covers    string `json:"covers,omitempty"` // what a standing yes would also let through
	// Tool and Arguments are set if a tool call is in question.
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	// Evidence repeats a part of Detail, for a screen that can lay it out. Rest is then the other part.
	Evidence []Evidence `json:"evidence,omitempty"`
	Rest     string     `json:"rest,omitempty"`
}

// Evidence is a passage that the agent has read, and that bears on a question.
type Evidence struct {
	Kind    EvidenceKind `json:"kind"`
	Source  string       `json:"source"`
	Passage string       `json:"passage,omitempty"`
	Mark    string       `json:"mark,omitempty"` // the part of Passage that matters; "" for all
	Signals []string     `json:"signals,omitempty"`
	Decoded string       `json:"decoded,omitempty"` // what hidden characters spell
}

// EvidenceKind says how a passage bears on a question.
type EvidenceKind string

// The kinds.
const (
	FlaggedText EvidenceKind = "flagged"
	Destination EvidenceKind = "destination" // it names where the request goes
	CarriedData EvidenceKind = "data"        // the request has it on board
)

// A Person is who gave an answer. The zero value is nobody.
type Person struct {
	Name string // their log-in on the host
	Via  string // the channel that they used
}

// A Choice is an answer on offer.
type Choice struct {
	Answer Answer `json:"answer"`
	Label  string `json:"label"`
}
