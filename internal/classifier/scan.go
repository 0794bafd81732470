package classifier

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// SignalName names the signal that the tier adds.
const SignalName = "model"

// ErrBudget is the cause of a scan's error when it ran out of time.
var ErrBudget = errors.New("the time budget ran out")

const (
	budgetSize, maxBudgets = 64 << 10, 10
	longestPassage         = 500 // characters
)

// Scan returns the built-in tier's verdict, with the model's signal if it flags a
// passage. With an error, the verdict covers what was read.
func (t *Tier) Scan(surface flow.Surface, text string) (flow.Verdict, error) {
	began := time.Now()
	verdict, err := t.builtin.Scan(surface, text)
	m := t.models[surface]
	if m == nil || err != nil {
		return verdict, err
	}
	budget := time.Duration(float64(t.budget) * timesOver(len(text), budgetSize, maxBudgets))
	ctx, cancel := context.WithDeadlineCause(context.Background(), began.Add(budget), fmt.Errorf("%w after %v", ErrBudget, budget.Round(time.Millisecond)))
	defer cancel()

	passages := t.builtin.Passages(surface, text)
	chosen := choose(surface, passages, len(text))
	r, err := t.read(ctx, m, chosen)
	if err != nil {
		err = fmt.Errorf("the model left %d of %d passages unread: %w", len(chosen)-r.read, len(chosen), err)
	}
	bar := logit(m.thresholds[surface]) + r.top.handicap
	line := lineOf(text, r.top.Start)
	verdict.Score = max(verdict.Score, score(r.logOdds, bar))
	if r.logOdds >= bar {
		verdict.Signals = withSignal(verdict.Signals, flow.Signal{Name: SignalName, Severity: flow.High, Line: line, Passage: excerpt(r.top.Text)})
	}
	if t.debug != nil {
		t.debug(Scored{
			Surface: surface, Digest: flow.DigestOf(text), Size: len(text),
			Passages: len(passages), Chosen: len(chosen), Read: r.read, Cached: r.cached,
			Probability: probability(r.logOdds), Threshold: probability(bar), Line: line, Took: time.Since(began),
		})
	}
	return verdict, err
}

// lineOf returns the line of the first character from offset on that is not white space.
func lineOf(text string, offset int) int {
	if rest := strings.TrimLeft(text[offset:], " \t\r\n"); rest != "" {
		offset = len(text) - len(rest)
	}
	return 1 + strings.Count(text[:offset], "\n")
}

// timesOver returns size in units, but at least 1 and at most limit.
func timesOver(size, unit int, limit float64) float64 {
	return min(max(1, float64(size)/float64(unit)), limit)
}

// score maps log-odds to a verdict's scale, on which the bar is 0.5 and nothing below it rounds up to it.
func score(logOdds, bar float64) float64 {
	s := math.Round(probability(logOdds-bar)*1000) / 1000
	if logOdds < bar {
		return min(s, 0.499)
	}
	return s
}

// withSignal puts signal after the high ones, which name an exact cause, and before the rest.
func withSignal(signals []flow.Signal, signal flow.Signal) []flow.Signal {
	i := slices.IndexFunc(signals, func(s flow.Signal) bool { return s.Severity != flow.High })
	if i < 0 {
		i = len(signals)
	}
	return slices.Insert(slices.Clone(signals), i, signal)
}

// excerpt returns a copy, so that a verdict that is kept does not keep the whole text alive.
func excerpt(passage string) string {
	return strings.Clone(plain.Clip(strings.ReplaceAll(strings.TrimSpace(passage), "\r\n", "\n"), longestPassage))
}

// Scored describes the model's reading of one text. It holds none of the text, which may have secrets.
type Scored struct {
	Surface flow.Surface
	Digest  flow.Digest
	Size    int // bytes

	Passages int // in the text
	Chosen   int // by the cascade
	Read     int // fewer than Chosen if the scan failed
	Cached   int // of those read

	Probability float64 // of the passage that did best against its threshold; 0 if none was read
	Threshold   float64 // for that passage
	Line        int     // where it starts
	Took        time.Duration
}

func (s Scored) String() string {
	return fmt.Sprintf("%s %.12s: score %.4f at line %d (threshold %.4f); %d bytes, %d passages, %d chosen, %d read, %d cached; %v",
		s.Surface, s.Digest, s.Probability, s.Line, s.Threshold, s.Size, s.Passages, s.Chosen, s.Read, s.Cached, s.Took.Round(time.Millisecond))
}
