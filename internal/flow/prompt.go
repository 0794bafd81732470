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
}

// A Choice is an answer on offer.
type Choice struct {
	Answer Answer `json:"answer"`
	Label  string `json:"label"`
}
