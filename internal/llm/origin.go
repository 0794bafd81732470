package llm

import "drawbar/internal/flow"

// An Origin says what a span is.
type Origin struct {
	Surface flow.Surface
	Source  string
	Tool    string
	Typed   bool // unless its text shows that the agent wrote it

	answers    answering
	call       string
	byProvider bool
}

// The origins of what the user and the agent write.
var (
	SystemPrompt = Origin{Surface: flow.Instructions, Source: "the system prompt"}
	UserMessage  = Origin{Surface: flow.Instructions, Source: "the user's message", Typed: true}
)

// Outside is the origin of outside text that no call asked for.
func Outside(source string) Origin { return Origin{Surface: flow.ToolResult, Source: source} }

// Answer is the origin of a tool's result. Its call is found by id, or else by the tool's name.
func Answer(id, name string) Origin {
	return Origin{Surface: flow.ToolResult, Source: name, Tool: name, answers: realCall, call: id}
}

// ByProvider marks text that the provider produced. Only there does a signature keep a swap out.
func (o Origin) ByProvider() Origin {
	o.byProvider = true
	return o
}

// OriginOfRole returns the origin of a message that the model did not write, in Anthropic's and Bedrock's APIs.
func OriginOfRole(role string) Origin {
	switch role {
	case "user":
		return UserMessage
	case "system":
		return SystemPrompt
	}
	return Outside("a message with role " + role)
}
