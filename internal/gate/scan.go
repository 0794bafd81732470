package gate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

const (
	maxRemembered = 1 << 16 // spans; one that is forgotten is scanned again
	maxBacklog    = 64      // turns whose scans run behind their requests
)

// scans remembers the verdict on each span, so that a turn costs only what is new in it.
type scans struct {
	mu       sync.Mutex
	known    *simplelru.LRU[spanID, *scan]
	reported map[reportID]bool
	pending  map[chan struct{}]bool
	backlog  chan struct{}
}

type spanID struct {
	surface flow.Surface
	source  string
	digest  flow.Digest
	scanned bool // the settings can change that
}

func (x *exchange) spanID(span flow.Span) spanID {
	return spanID{span.Surface, span.Source, span.Digest, slices.Contains(x.settings.Surfaces, span.Surface)}
}

type reportID struct {
	digest  flow.Digest
	flagged bool
}

// A scan is the judging of one span, done by the first request that needs it.
type scan struct {
	once    sync.Once
	verdict flow.Verdict
	err     error
	size    int

	sent, withheld atomic.Bool // whether that has been recorded
}

func (s *scan) failed() bool { return s.err != nil || s.verdict.Flagged() }

func newScans() *scans {
	known, _ := simplelru.NewLRU[spanID, *scan](maxRemembered, nil) // fails only for a size below 1
	return &scans{known: known, reported: map[reportID]bool{}, pending: map[chan struct{}]bool{}, backlog: make(chan struct{}, maxBacklog)}
}

func (s *scans) of(id spanID) *scan {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, ok := s.known.Get(id)
	if !ok {
		known = new(scan)
		s.known.Add(id, known)
	}
	return known
}

func (s *scans) firstReport(id reportID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.reported[id]
	s.reported[id] = true
	return first
}

// behind runs work in the background. It waits only if the backlog is full.
func (s *scans) behind(work func()) {
	s.backlog <- struct{}{}
	done := make(chan struct{})
	s.mu.Lock()
	s.pending[done] = true
	s.mu.Unlock()
	go func() {
		work()
		s.mu.Lock()
		delete(s.pending, done)
		s.mu.Unlock()
		close(done)
		<-s.backlog
	}()
}

// wait returns once the background work that has begun so far is done, or ctx is.
func (s *scans) wait(ctx context.Context) {
	s.mu.Lock()
	pending := slices.Collect(maps.Keys(s.pending))
	s.mu.Unlock()
	for _, done := range pending {
		select {
		case <-done:
		case <-ctx.Done():
		}
	}
}

// scanNow returns the turn's findings, wherever in the history they are.
func (g *Gate) scanNow(x *exchange) []flow.Finding {
	var findings []flow.Finding
	for i, span := range x.turn.Spans() {
		if s := g.judge(x, i, span); s.failed() {
			span.Source = g.Vault.MaskText(span.Source)
			findings = append(findings, flow.Finding{Index: i, Span: span, Verdict: s.verdict, Unread: s.err})
		}
	}
	return findings
}

// noteSpans records, behind the request, what the model is about to read for the
// first time. In log mode this is where the scan itself happens.
func (g *Gate) noteSpans(x *exchange, withheld []flow.Finding) {
	skip := make(map[int]bool, len(withheld))
	for _, finding := range withheld {
		skip[finding.Index] = true
	}
	g.scans.behind(func() {
		for i, span := range x.turn.Spans() {
			s := g.judge(x, i, span)
			if skip[i] || s.sent.Swap(true) {
				continue
			}
			span.Source = g.Vault.MaskText(span.Source)
			g.Recorder.Record(x.id, trace.SpanRead{
				Surface: span.Surface, Source: span.Source, Call: span.Call, Digest: span.Digest.String(), Size: s.size,
			})
			// In the other modes it is sent only if a person has read and passed it.
			if s.failed() && x.settings.Rules.OnDetection == policy.DetectLog {
				g.update(func(state *policy.State) { state.Hit(span.Source) })
			}
		}
	})
}

func (g *Gate) judge(x *exchange, i int, span flow.Span) *scan {
	id := x.spanID(span)
	s := g.scans.of(id)
	s.once.Do(func() {
		g.detect(s, x.turn, i, id)
		if s.err == nil && len(s.verdict.Signals) == 0 || !g.scans.firstReport(reportID{span.Digest, s.failed()}) {
			return
		}
		span.Source = g.Vault.MaskText(span.Source)
		if s.err != nil {
			g.Recorder.Record(x.id, trace.Notice{Topic: "prompt-injection", Message: "could not scan " + span.Source + ": " + s.err.Error()})
		} else {
			g.Recorder.Record(x.id, trace.NewFinding(span, s.verdict, x.request.Target.String()))
		}
	})
	return s
}

func (g *Gate) detect(s *scan, turn flow.Turn, i int, id spanID) {
	defer func() {
		if fault := recover(); fault != nil {
			s.err = fmt.Errorf("the detector crashed: %v", fault)
		}
	}()
	text := turn.Text(i)
	if s.size = len(text); !id.scanned {
		return
	}
	s.verdict, s.err = g.Detector.Scan(id.surface, text)
	for i := range s.verdict.Signals {
		signal := &s.verdict.Signals[i]
		signal.Passage, signal.Decoded = g.Vault.MaskText(signal.Passage), g.Vault.MaskText(signal.Decoded)
	}
}
