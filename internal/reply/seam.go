package reply

import (
	"errors"
	"strings"

	"drawbar/internal/flow"
)

// A seam filters a block of text both ways that a client may show it: alone, and run on from those before it.
type seam struct {
	reader *reader
	joined *strings.Builder
	alone  flow.TextFilter
	runOn  flow.TextFilter // nil for the first block
	sent   string          // what runOn has yet to pass of the earlier blocks, which the client already has
}

func (r *reader) joining(alone flow.TextFilter, joined *strings.Builder) flow.TextFilter {
	s := &seam{reader: r, joined: joined, alone: alone}
	if joined.Len() > 0 {
		r.keep(joined.Len()) // reading it again counts against the reply, which bounds the work
		s.runOn, s.sent = r.newFilter(), joined.String()
		s.unsent(s.runOn.Write(s.sent))
	}
	return s
}

func (s *seam) Write(text string) string {
	if text = s.alone.Write(text); s.runOn != nil {
		text = s.unsent(s.runOn.Write(text))
	}
	return s.note(text)
}

func (s *seam) Close() string {
	text := s.alone.Close()
	if s.runOn != nil {
		text = s.unsent(s.runOn.Write(text) + s.runOn.Close())
	}
	return s.note(text)
}

// unsent returns what is new in runOn's output. An edit to the rest comes too late.
func (s *seam) unsent(text string) string {
	n := min(len(text), len(s.sent))
	if text[:n] != s.sent[:n] {
		s.reader.fail(errors.New("an image or link runs from one block of text into the next"))
		return ""
	}
	s.sent = s.sent[n:]
	return text[n:]
}

func (s *seam) note(text string) string {
	s.reader.keep(len(text))
	s.joined.WriteString(text)
	return text
}
