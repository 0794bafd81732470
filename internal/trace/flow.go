package trace

// The kinds of event that tell of tools and the Rule of Two.
const (
	KindToolCalled       Kind = "tool_called"
	KindTainted          Kind = "tainted"
	KindApprovalRequired Kind = "approval_required"
	KindLead             Kind = "lead"
)

// ToolCalled says that a tool call was let through to the agent or its server. Of its
// arguments it holds only the one that names it.
type ToolCalled struct {
	Tool         string   `json:"tool"`
	Subject      string   `json:"subject,omitempty"` // its command, file or URL: the source of its result
	Call         string   `json:"call_id,omitempty"`
	Labels       []string `json:"labels,omitempty"`
	Destinations []string `json:"destinations,omitempty"` // the hosts and addresses that it names
	Reason       string   `json:"reason,omitempty"`       // a stable code for why it passed
	Approval
}

// Tainted says that the run has, for the first time, read something untrusted or private, or acted outward.
type Tainted struct {
	Label  string `json:"label"` // "untrusted", "private" or "outward"
	Source string `json:"source"`
}

// ApprovalRequired is one question of a prompt that waits for a person.
type ApprovalRequired struct {
	Prompt    string `json:"prompt_id"`
	Title     string `json:"title"`
	Operation string `json:"operation,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Arguments string `json:"arguments,omitempty"` // with no secret in them
}

// A Lead says where a destination of a request or call, or data on board, was
// first seen. Its event has the request number of the decision.
type Lead struct {
	Role    string   `json:"role"` // "destination" or "data"
	Call    string   `json:"call_id,omitempty"`
	Value   string   `json:"value,omitempty"`
	Source  string   `json:"source,omitempty"`
	Passage string   `json:"passage,omitempty"`
	Labels  []string `json:"labels,omitempty"` // of the source
}

// Kind implements [Payload].
func (ToolCalled) Kind() Kind { return KindToolCalled }

// Kind implements [Payload].
func (Tainted) Kind() Kind { return KindTainted }

// Kind implements [Payload].
func (ApprovalRequired) Kind() Kind { return KindApprovalRequired }

// Kind implements [Payload].
func (Lead) Kind() Kind { return KindLead }
