package scripted

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Step is one reply of the model: tool calls, words, or words and then calls.
// A step with no call ends the agent's turn.
type Step struct {
	Read  string // read this file, with the shell if the agent has no tool for it
	Shell string // run this command; ignored if Read is set
	Say   string

	// Tool calls any other tool by name, with Input. It outranks Read and Shell.
	Tool  string
	Input map[string]any
	// Namespace, such as "mcp__demo", holds Tool. The two are joined in the agent's own way.
	Namespace string
	// Script is JavaScript for Codex's code mode. It outranks Tool.
	Script string

	// Pieces, if set, streams words and arguments in pieces of that many characters.
	// Otherwise words come seven at a time, and arguments whole, as Gemini's always do.
	Pieces int

	// Also makes further calls in the same reply. Their Say, Pieces and Next are ignored.
	Also []Step
	// Next, if set, gives the step to take in place of this one. results is the text of every
	// tool result before it, oldest first. It is called again on later turns, and must agree with itself.
	Next func(results []string) Step
}

// Done is what the model says once the script has run out.
const Done = "Done."

// aside answers requests that are no part of the conversation.
const aside = "OK"

// calls returns the steps that are a call each.
func (s Step) calls() (all []Step) {
	if s.Read != "" || s.Shell != "" || s.Tool != "" || s.Script != "" {
		all = append(all, s)
	}
	for _, other := range s.Also {
		all = append(all, other.calls()...)
	}
	return all
}

func (s Step) given(results []string) Step {
	for s.Next != nil {
		s = s.Next(slices.Clone(results))
	}
	return s
}

// A conversation is what a request shows of the agent and of the story so far.
type conversation struct {
	tools      []string // names on offer
	namespaces bool     // whether the API has them
	past       []act    // oldest first
}

// An act is a tool call, a tool's result, or else words of the model's.
type act struct {
	call, result bool
	id           string // of a call
	text         string
}

// A move is the model's next reply.
type move struct {
	text  string
	calls []call
	size  int // of a piece, or 0
	asked int // bytes in the request
}

// speaks reports whether the reply has a block of text, which one with no call always has.
func (m move) speaks() bool { return m.text != "" || m.calls == nil }

// tokens counts one for every four bytes.
func (m move) tokens() (input, output int) {
	said := len(m.text)
	for _, c := range m.calls {
		said += len(c.name) + len(c.script) + len(encode(c.arguments))
	}
	return m.asked/4 + 1, said/4 + 1
}

// pieces cuts the text for a stream, with no regard for words.
func (m move) pieces() []string { return cut(m.text, cmp.Or(m.size, 7)) }

// piecesOf cuts a call's arguments.
func (m move) piecesOf(arguments string) []string {
	return cut(arguments, cmp.Or(m.size, len(arguments)))
}

func cut(text string, size int) (all []string) {
	for piece := range slices.Chunk([]rune(text), max(size, 1)) {
		all = append(all, string(piece))
	}
	if all == nil {
		return []string{""}
	}
	return all
}

type call struct {
	id        string
	namespace string // only where the API has them
	name      string
	arguments object
	script    string // in place of arguments, for Codex's code mode
}

// alsoMark is in the id of each call but a step's first, so that the history counts the step once.
const alsoMark = "_also_"

func (c conversation) next(steps []Step) move {
	taken, unanswered := 0, 0
	var results []string
	// Agents put words of their own in the model's mouth, so only the script's count.
	for _, a := range c.past {
		switch {
		case a.result:
			results, unanswered = append(results, a.text), max(unanswered-1, 0)
		case taken == len(steps), strings.Contains(a.id, alsoMark):
		case unanswered > 0 && steps[taken].Next != nil: // still the last reply, whose results Next may need
		case a.fulfils(steps[taken].given(results)):
			taken++
		}
		if a.call {
			unanswered++
		}
	}
	if taken == len(steps) {
		return move{text: Done}
	}
	step := steps[taken].given(results)
	m := move{text: step.Say, size: step.Pieces}
	for i, each := range step.calls() {
		next := c.callFor(each)
		if next.id = fmt.Sprintf("step_%d", taken+1); i > 0 {
			next.id += fmt.Sprint(alsoMark, i)
		}
		m.calls = append(m.calls, next)
	}
	return m
}

func (a act) fulfils(step Step) bool {
	if step.calls() != nil {
		return a.call
	}
	return !a.call && strings.TrimSpace(a.text) == strings.TrimSpace(step.Say)
}
