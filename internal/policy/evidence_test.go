package policy

import (
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

func TestAQuestionShowsTheFirstPassagesOfTheLastFlaggedText(t *testing.T) {
	for _, c := range []struct{ raised, shown []string }{
		{nil, []string{""}},
		{[]string{"tags", "tags", "orders"}, []string{"tags", "orders"}},
		{[]string{"a", "b", "c", "d"}, []string{"a", "b", "c"}},
	} {
		var signals []flow.Signal
		for _, passage := range c.raised {
			signals = append(signals, flow.Signal{Severity: flow.High, Passage: passage})
		}
		j := judgement{state: new(State), facts: new(flow.Facts)}
		j.state.Hit("old.md", flow.Signal{Severity: flow.High, Passage: "old"})
		j.state.Hit("NOTES.md", signals...)
		var q flow.Question
		j.warn(&q, calm)
		var shown []string
		for _, evidence := range q.Evidence {
			shown = append(shown, evidence.Passage)
		}
		if !slices.Equal(shown, c.shown) || strings.Count(q.Detail, "NOTES.md") != 1 {
			t.Errorf("after %q, it shows %q and says %q", c.raised, shown, q.Detail)
		}
	}
}
