package gate

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

// What the model reads in place of a span. They hold no outside text.
const (
	resultWithheld = "[Drawbar withheld this result, as the run's plan says. The call was made.]"
	promptDropped  = "[Drawbar removed the user's request, as the run's plan says.]"
	nothingFits    = "[Drawbar withheld this result: the quarantined model gave no answer that fits its schema.]"
	noText         = "[Drawbar withheld this result: it has no text for the quarantined model to read.]"

	maxExtractions = 8 // at once, for one request
)

// Quarantine is the model with no tools that reads quarantined results. The zero value is none.
type Quarantine struct {
	Host    string
	Extract func(ctx context.Context, q *tool.Quarantine, text string) (string, flow.Usage, error)
}

// A standIn is the text that takes a span's place, the same on every turn.
type standIn struct {
	once   sync.Once
	text   string
	digest flow.Digest
}

// standIn replaces the spans that a plan or a quarantine keeps from the model. From here on
// the turn shows what the model will read, and that is what is scanned.
func (g *Gate) standIn(x *exchange) {
	rules := x.settings.Rules
	if rules.Plan == nil && x.settings.Quarantine.Extract == nil {
		return
	}
	var group errgroup.Group
	group.SetLimit(maxExtractions)
	replaced := map[int]*standIn{}
	for i, span := range x.turn.Spans() {
		r := &g.scanOf(x, i).reading
		if write := g.writerOf(x, i, span, r); write != nil {
			r.standIn.CompareAndSwap(nil, new(standIn))
			s := r.standIn.Load()
			replaced[i] = s
			group.Go(func() error {
				s.once.Do(func() {
					s.text = nothingFits
					defer func() { _, s.digest = recover(), flow.DigestOf(s.text) }()
					s.text = write()
				})
				return nil
			})
		}
	}
	_ = group.Wait() // none fails
	turn := editedTurn{Turn: x.turn, spans: slices.Clone(x.turn.Spans()), texts: map[int]string{}}
	for i, s := range replaced {
		turn.texts[i], turn.spans[i].Digest = s.text, s.digest
		x.scans[i] = nil // it is another text now
		delete(x.edits.Swaps, i)
	}
	x.turn, x.edits.Texts = turn, turn.texts
}

// writerOf returns what makes the text for a span's place, or nil if the span stays.
func (g *Gate) writerOf(x *exchange, i int, span flow.Span, r *reading) func() string {
	rules := x.settings.Rules
	switch {
	case span.Typed && r.prompts < g.promptsDropped.Load():
		return func() string { return promptDropped }
	case span.Surface != flow.ToolResult || span.Tool == "":
		return nil
	case rules.Plan != nil && rules.Plan.Withholds(span.Tool):
		return func() string { return resultWithheld }
	}
	q := rules.Tools.Of(span.Tool).Quarantine
	if q == nil {
		return nil
	}
	return func() string { return g.extract(x, q, span.Source, x.turn.Text(i)) }
}

// extract outlives a client that gives up, whose next try needs the same answer.
func (g *Gate) extract(x *exchange, q *tool.Quarantine, source, text string) string {
	if strings.TrimSpace(text) == "" {
		return noText
	}
	began := g.Now()
	answer, usage, err := x.settings.Quarantine.Extract(g.open, q, g.hide(text))
	done := trace.RequestDone{
		Method: http.MethodPost, Host: x.settings.Quarantine.Host, Service: "quarantine", Status: http.StatusOK,
		Sent: int64(len(text)), Received: int64(len(answer)), Duration: g.Now().Sub(began), InputTokens: usage.Input, OutputTokens: usage.Output,
	}
	if err != nil {
		answer, done.Status, done.Error = nothingFits, 0, g.hide(err.Error())
		g.notice("quarantine", "withheld the result of "+g.hide(source)+": "+done.Error)
	}
	g.Recorder.Record(x.id, done)
	return answer
}

// An editedTurn shows other text for some spans.
type editedTurn struct {
	flow.Turn
	spans []flow.Span
	texts map[int]string
}

func (t editedTurn) Spans() []flow.Span { return t.spans }

func (t editedTurn) Text(i int) string {
	if text, ok := t.texts[i]; ok {
		return text
	}
	return t.Turn.Text(i)
}
