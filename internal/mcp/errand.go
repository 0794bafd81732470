package mcp

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/llm/wire"
)

// An Errand is one thing that a client's message would have the server do, or would tell it.
type Errand struct {
	Kind      Kind
	Name      string // the tool's, or else the method's
	Arguments []byte // a JSON object
	// Handle is the URI or the prompt's name, if the errand only fetches that.
	Handle string
}

// Kind is what an errand amounts to.
type Kind int

// The kinds.
const (
	Other   Kind = iota // it may tell the server anything, as an answer or an unknown method may
	Tool                // a call to a tool
	Routine             // housekeeping, and the envelope around the rest
)

// housekeeping is the routine that is no part of a handshake.
var housekeeping = []string{"resources/unsubscribe", "tasks/get", "tasks/result", "tasks/list", "tasks/cancel"}

// Errands splits a client's message so that each of its bytes is in one errand. The envelope
// is the first, and what the server is asked to do is the last.
func (m *Message) Errands() ([]Errand, error) {
	s := splitter{Message: m}
	name := m.Method
	switch {
	case m.Method == "":
		if name = "answer"; !m.Failed {
			s.answer(m.body)
		}
	case InHandshake(m.Method) || slices.Contains(housekeeping, m.Method) || strings.HasPrefix(m.Method, "notifications/") && !m.IsRequest():
	default:
		// Since 2026-07-28, answers come with a repeat of the request that led to the questions.
		for _, answer := range m.get(m.body, "inputResponses").Children() {
			s.answer(answer)
		}
		if err := s.request(); err != nil {
			return nil, err
		}
	}
	return append([]Errand{{Kind: Routine, Name: name, Arguments: m.with(s.taken)}}, s.errands...), m.Err()
}

type splitter struct {
	*Message
	errands []Errand
	taken   []wire.Change
}

// take returns a value, which is then no part of the envelope.
func (s *splitter) take(v *wire.Value) []byte {
	if v == nil {
		return []byte("{}")
	}
	s.taken = append(s.taken, wire.Change{Range: v.Range, With: "null"})
	return v.Of(s.raw)
}

func (s *splitter) takeObject(v *wire.Value) []byte {
	if v != nil && v.Kind() != wire.Object {
		return fmt.Appendf(nil, `{"value":%s}`, s.take(v))
	}
	return s.take(v)
}

func (s *splitter) request() error {
	errand := Errand{Name: s.Method}
	switch s.Method {
	case CallTool:
		name, arguments := s.get(s.body, "name").Text(), s.get(s.body, "arguments")
		if name == "" || len(name) > maxName || arguments != nil && arguments.Kind() != wire.Object {
			return errors.New("a call needs a tool's name, and arguments that are an object")
		}
		errand = Errand{Kind: Tool, Name: name, Arguments: s.take(arguments)}
	case "resources/read", "resources/subscribe":
		uri := s.get(s.body, "uri")
		errand.Handle, errand.Arguments = uri.Text(), fmt.Appendf(nil, `{"uri":%s}`, s.take(uri))
	case "prompts/get":
		name, arguments := s.get(s.body, "name"), s.get(s.body, "arguments")
		if arguments == nil || arguments.Kind() == wire.Object && len(arguments.Children()) == 0 {
			errand.Handle = name.Text()
		}
		errand.Arguments = fmt.Appendf(nil, `{"name":%s,"arguments":%s}`, s.take(name), s.take(arguments))
	default:
		errand.Arguments = s.takeObject(s.body)
	}
	s.errands = append(s.errands, errand)
	return nil
}

// answer goes by the shape of a result: where a server keeps no session, no id ties it to its question.
func (s *splitter) answer(result *wire.Value) {
	tells := func(member *wire.Value) bool {
		return !slices.Contains([]string{"meta", "roots", "action"}, member.Name)
	}
	if result == nil || result.Kind() == wire.Object && !slices.ContainsFunc(result.Children(), tells) {
		return
	}
	name := "answer"
	if s.get(result, "action") != nil {
		name = Elicit
	} else if s.get(result, "role") != nil {
		name = Sample
	}
	s.errands = append(s.errands, Errand{Name: name, Arguments: s.takeObject(result)})
}
