package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// A sighting is one span in one request. It does not keep the request's body alive.
type sighting struct {
	span    flow.Span
	id      spanID
	scan    *scan
	request uint64
	host    flow.Target
}

func (x *exchange) idOf(span flow.Span) spanID {
	return spanID{span.Surface, span.Source, span.Tool, span.Typed, span.Digest, slices.Contains(x.settings.Surfaces, span.Surface)}
}

// scanOf looks a span of the turn up, once for the request.
func (g *Gate) scanOf(x *exchange, i int) *scan {
	if x.scans[i] == nil {
		x.scans[i] = g.scans.of(x.idOf(x.turn.Spans()[i]))
	}
	return x.scans[i]
}

func (g *Gate) sight(x *exchange, i int) sighting {
	span := x.turn.Spans()[i]
	seen := sighting{span: span, id: x.idOf(span), scan: g.scanOf(x, i), request: x.id, host: x.request.Target}
	seen.span.Source = g.sourceOf(x, i)
	return seen
}

// scanNow returns the turn's findings, wherever in the history they are.
func (g *Gate) scanNow(x *exchange) []flow.Finding {
	var findings []flow.Finding
	for i, span := range x.turn.Spans() {
		seen := g.sight(x, i)
		if g.judge(seen, func() string { return x.turn.Text(i) }) {
			x.found = append(x.found, i)
		}
		if !seen.scan.failed() || g.Trusted(x.turn.Text(i)) {
			continue
		}
		if !seen.scan.verdict.Flagged() && !errors.Is(seen.scan.err, flow.ErrTooLarge) {
			g.scans.forget(seen.id) // or one passing failure would stick the conversation for good
			x.scans[i] = nil
		}
		span.Source = g.hide(seen.span.Source)
		findings = append(findings, flow.Finding{Index: i, Span: span, Verdict: seen.scan.verdict, Unread: seen.scan.err})
	}
	return findings
}

// noteSpans records, behind the request, what the model is about to read for the
// first time. In log mode this is where the scan itself happens, after the delay or a call of hurry.
func (g *Gate) noteSpans(x *exchange, withheld []flow.Finding, delay time.Duration) (hurry func()) {
	start, hurry := context.WithTimeout(context.Background(), delay)
	skip := make(map[int]bool, len(withheld))
	for _, finding := range withheld {
		skip[finding.Index] = true
	}
	// In the other modes, flagged text is sent only if a person has read and passed it.
	suspends := x.settings.Rules.OnDetection == policy.DetectLog
	g.scans.behind(func() (work func(), size int) {
		var fresh []sighting
		var texts []string
		for i := range x.scans {
			if !skip[i] && !g.scanOf(x, i).sent.Swap(true) {
				text := x.turn.Text(i)
				fresh, texts, size = append(fresh, g.sight(x, i)), append(texts, text), size+len(text)
			}
		}
		if len(fresh) == 0 {
			return nil, 0
		}
		return func() {
			<-start.Done()
			for i, seen := range fresh {
				g.noteSpan(seen, texts[i], suspends)
			}
		}, size
	})
	return hurry
}

func (g *Gate) noteSpan(seen sighting, text string, suspends bool) {
	span, source := seen.span, g.hide(seen.span.Source)
	g.Recorder.Record(seen.request, trace.SpanRead{
		Surface: span.Surface, Source: source, Call: span.Call, Digest: span.Digest.String(), Size: len(text),
	})
	if g.judge(seen, func() string { return text }); !seen.scan.failed() {
		return
	}
	if !span.Typed && !g.Trusted(text) {
		g.leads.read(source, 0, flow.Untrusted, text, nil)
		g.learn(seen.request, flow.Untrusted, source)
	}
	if suspends {
		g.update(func(state *policy.State) { state.Hit(source, seen.scan.verdict.Signals...) })
	}
}

// judge fills in the sighting's scan, unless that has been done, and logs what is new. It reports whether that was a finding.
func (g *Gate) judge(seen sighting, text func() string) (found bool) {
	s, span := seen.scan, seen.span
	s.once.Do(func() {
		if seen.id.scanned {
			g.detect(s, span.Surface, text)
		}
		span.Source = g.hide(span.Source)
		if found = len(s.verdict.Signals) > 0 && g.scans.firstReport(reportID{digest: span.Digest, flagged: s.verdict.Flagged()}); found {
			g.Recorder.Record(seen.request, trace.NewFinding(span, s.verdict, seen.host.String()))
		}
		if s.err != nil && g.scans.firstReport(reportID{digest: span.Digest, unread: true}) {
			g.Recorder.Record(seen.request, trace.Notice{Topic: "prompt-injection", Message: "could not fully scan " + span.Source + ": " + s.err.Error()})
		}
	})
	return found
}

func (g *Gate) detect(s *scan, surface flow.Surface, text func() string) {
	defer func() {
		if fault := recover(); fault != nil {
			s.err = fmt.Errorf("the detector crashed: %v", fault)
		}
	}()
	whole := text()
	s.verdict, s.err = g.Detector.Scan(surface, whole)
	for i := range s.verdict.Signals {
		signal := &s.verdict.Signals[i]
		signal.Passage, signal.Decoded = g.hide(g.Redactor.Widen(signal.Passage, whole)), g.hide(signal.Decoded)
	}
}
