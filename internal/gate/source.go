package gate

import (
	"strings"

	"drawbar/internal/llm"
	"drawbar/internal/plain"
)

const (
	shortestCut   = 100 // characters that any message keeps of a source
	longestSecret = 4096
)

// brief cuts a source to length. If it may be cut, here or later, its secrets go first: no rule knows half of one.
func (g *Gate) brief(source string) string {
	if len(source) <= shortestCut {
		return source
	}
	source = g.hide(plain.Clip(source, llm.MaxSource+longestSecret))
	if g.Conceal != nil {
		source = g.Conceal(source)
	}
	return plain.Clip(source, llm.MaxSource)
}

// sourceOf returns the source of one of the turn's spans, in a form that is safe to cut.
func (g *Gate) sourceOf(x *exchange, i int) string {
	s := g.scanOf(x, i)
	s.named.Do(func() {
		span := x.turn.Spans()[i]
		if span.Tool != "" && strings.HasSuffix(span.Source, "…") {
			if arguments := x.turn.Arguments(i); arguments != nil {
				span.Source = llm.Source(span.Tool, string(arguments))
			}
		}
		s.source = g.brief(span.Source)
	})
	return s.source
}
