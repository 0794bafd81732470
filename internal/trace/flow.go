package trace

// The kinds of event that tell of tools and the Rule of Two.
const (
	KindToolCalled       Kind = "tool_called"
	KindTainted          Kind = "tainted"
	KindApprovalRequired Kind = "approval_required"
)

// ToolCalled says that a tool call was let through to the agent or its server. It holds no arguments.
type ToolCalled struct {
	Tool   string   `json:"tool"`
	Call   string   `json:"call_id,omitempty"`
	Labels []string `json:"labels,omitempty"`
}

// Tainted says that the run has, for the first time, read something untrusted or private.
type Tainted struct {
	Label  string `json:"label"`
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

// Kind implements [Payload].
func (ToolCalled) Kind() Kind { return KindToolCalled }

// Kind implements [Payload].
func (Tainted) Kind() Kind { return KindTainted }

// Kind implements [Payload].
func (ApprovalRequired) Kind() Kind { return KindApprovalRequired }

func (p ToolCalled) clipped() Payload {
	p.Tool, p.Call, p.Labels = clip(p.Tool, maxName), clip(p.Call, maxName), clipAll(p.Labels, maxName)
	return p
}

func (p Tainted) clipped() Payload {
	p.Label, p.Source = clip(p.Label, maxName), clip(p.Source, maxText)
	return p
}

func (p ApprovalRequired) clipped() Payload {
	p.Prompt, p.Title, p.Tool = clip(p.Prompt, maxName), clip(p.Title, maxText), clip(p.Tool, maxName)
	p.Operation, p.Arguments = clip(withoutValues(p.Operation), maxText), clip(p.Arguments, maxPassage)
	return p
}
