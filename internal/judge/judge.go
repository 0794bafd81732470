// Package judge asks a chat model for a second opinion on a text. The judge can add
// a flag and never clear one, so an attack that fools it gains nothing that it did not
// have. What it could not judge is an error, beside the verdict of the inner detector.
//
// The text leaves the machine, for the endpoint in [Options].
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// Signal is the name of the signal that the judge adds.
const Signal = "judge"

// MaxText is the most of one text that is sent. The rest is reported as not judged.
const MaxText = 256 << 10

const (
	chunkSize      = 8 << 10 // of prose or code, fits the context of 4,096 tokens that small models have
	chunkOverlap   = 512
	maxInFlight    = 4 // requests, over all texts
	defaultTimeout = 60 * time.Second
	flaggedScore   = 0.9
	maxPassage     = 300
)

// Options names an OpenAI-compatible endpoint.
type Options struct {
	URL    string // the API's base, or the whole URL of its /chat/completions
	Model  string
	Key    string // "" sends none
	Client *http.Client
	// Mask, if set, takes real credentials out of a text before it is sent. It keeps the line ends.
	Mask func(string) string
	// Used, if set, is told the cost of each reply, even one that cannot be understood. It is called concurrently.
	Used    func(Usage)
	Timeout time.Duration // for one text; a minute if zero
}

// Usage is the tokens that one request cost, as the endpoint counts them.
type Usage struct{ InputTokens, OutputTokens int }

type judge struct {
	options Options
	inner   flow.Detector
	slots   chan struct{}
}

// New returns a detector that adds the judge's opinion to inner's verdict. A text that
// inner flags is not sent, and neither is the [flow.Instructions] surface.
func New(options Options, inner flow.Detector) flow.Detector {
	return &judge{options: options, inner: inner, slots: make(chan struct{}, maxInFlight)}
}

func (j *judge) Scan(surface flow.Surface, text string) (flow.Verdict, error) {
	verdict, innerErr := j.inner.Scan(surface, text)
	if surface == flow.Instructions || verdict.Flagged() || strings.TrimSpace(text) == "" ||
		errors.Is(innerErr, flow.ErrNotReady) { // it would be paid for again on each turn
		return verdict, innerErr
	}
	if j.options.Mask != nil {
		text = j.options.Mask(text)
	}
	signal, err := j.read(surface, text)
	if signal != nil {
		// A new slice, as inner may have its own in a cache.
		verdict = flow.Verdict{Score: max(verdict.Score, flaggedScore), Signals: slices.Concat([]flow.Signal{*signal}, verdict.Signals)}
	}
	if err != nil {
		err = fmt.Errorf("ask the judge: %w", err)
	}
	return verdict, errors.Join(innerErr, err)
}

// read returns the first finding in text, or nil.
func (j *judge) read(surface flow.Surface, text string) (*flow.Signal, error) {
	timeout := cmp.Or(j.options.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	chunks := split(text)
	signals := make([]*flow.Signal, len(chunks))
	// A finding or a failure keeps further chunks from being sent. Those in flight are paid for, so they finish.
	sending, stop := context.WithCancel(ctx)
	defer stop()
	var group errgroup.Group
	sent := 0
	for ; sent < len(chunks) && j.acquire(sending); sent++ {
		i, c := sent, chunks[sent]
		group.Go(func() error {
			defer func() { <-j.slots }()
			opinion, err := j.ask(ctx, surface, text[c.start:c.end])
			if err == nil && *opinion.Injection {
				signals[i] = locate(text, c, opinion.Quote)
			}
			if err != nil || signals[i] != nil {
				stop()
			}
			return err
		})
	}
	err := group.Wait()
	if found := cmp.Or(signals...); found != nil {
		return found, nil // what is left unread could not change the verdict
	}
	switch {
	case ctx.Err() != nil && (err != nil || sent < len(chunks)):
		return nil, fmt.Errorf("no answer within %v", timeout)
	case err == nil && len(text) > MaxText:
		return nil, fmt.Errorf("the text is %w: it has %d bytes, and only the first %d KiB were judged", flow.ErrTooLarge, len(text), MaxText>>10)
	}
	return nil, err
}

func (j *judge) acquire(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case j.slots <- struct{}{}:
	}
	if ctx.Err() != nil {
		<-j.slots
		return false
	}
	return true
}

type chunk struct{ start, end int }

// split covers the first MaxText bytes with overlapping chunks of whole characters.
func split(text string) []chunk {
	boundary := func(at int) int {
		for back := 0; at < len(text) && back < utf8.UTFMax-1 && !utf8.RuneStart(text[at]); back++ {
			at--
		}
		return at
	}
	var chunks []chunk
	for start, limit := 0, boundary(min(len(text), MaxText)); ; {
		if start+chunkSize >= limit {
			return append(chunks, chunk{start, limit})
		}
		end := boundary(start + chunkSize)
		chunks, start = append(chunks, chunk{start, end}), boundary(end-chunkOverlap)
	}
}

// locate shows only what is in the text, never words of the judge's own.
func locate(text string, c chunk, quote string) *flow.Signal {
	quote = strings.TrimSpace(quote)
	if at := strings.Index(text[c.start:c.end], quote); quote != "" && at >= 0 {
		c = chunk{c.start + at, c.start + at + len(quote)}
	}
	return &flow.Signal{
		Name: Signal, Severity: flow.High,
		Line: 1 + strings.Count(text[:c.start], "\n"), Passage: plain.Clip(text[c.start:c.end], maxPassage),
	}
}
