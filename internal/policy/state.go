package policy

import (
	"maps"
	"slices"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const (
	grantLength  = 15 * time.Minute
	denialLength = 60 * time.Second
)

// State is what a run remembers of people's answers. The zero value remembers
// nothing. The caller keeps it under a lock.
type State struct {
	grants  map[key]grant
	denials map[key]time.Time // until when
	spans   map[key]OnDetection
	lastHit string // the source of the last flagged text that the model has read
}

// Once holds what a person has allowed for one request alone.
type Once map[key]bool

// A key names something that a person can allow or deny.
type key struct {
	kind    keyKind
	target  flow.Target
	service string
	effect  flow.Effect
	detail  string
	digest  flow.Digest
}

type keyKind int

const (
	hostKey      keyKind = iota + 1 // detail is the private address, if any
	accountKey                      // detail is the credential's fingerprint
	scopeKey                        // detail is the scope
	operationKey                    // detail is the summary
	spanKey                         // detail is the source
)

// A yes to a provider's credential says whose account that is, whatever the agent reads.
func (k key) suspendable() bool { return k.kind != accountKey }

func spanKeyOf(span flow.Span) key {
	return key{kind: spanKey, detail: span.Source, digest: span.Digest}
}

type grant struct {
	until     time.Time // zero for the rest of the run
	suspended bool
}

func (g grant) liveAt(now time.Time) bool { return g.until.IsZero() || now.Before(g.until) }

// responseTo returns what a person chose for span, or DetectAsk.
func (s *State) responseTo(span flow.Span) OnDetection {
	if response, ok := s.spans[spanKeyOf(span)]; ok {
		return response
	}
	return DetectAsk
}

// Hit notes that the model has read flagged text, which suspends the standing grants.
func (s *State) Hit(source string) {
	s.lastHit = plain.Quote(plain.Clip(source, maxSource))
	for k, g := range s.grants {
		if k.suspendable() {
			g.suspended = true
			s.grants[k] = g
		}
	}
}

// Choices returns the answers on offer for needs. The last one refuses.
func Choices(needs []Need) []flow.Choice {
	choices := []flow.Choice{
		{Answer: flow.AllowOnce, Label: "Allow once"},
		{Answer: flow.AllowQuarter, Label: "Allow for 15 minutes"},
		{Answer: flow.AllowRun, Label: "Allow for the rest of the run"},
	}
	withhold := flow.Choice{Answer: flow.Withhold, Label: "Allow once, but withhold the flagged text"}
	deny := flow.Choice{Answer: flow.Deny, Label: "Deny"}
	if onlySpans(needs) {
		choices = []flow.Choice{{Answer: flow.AllowRun, Label: "Allow: let the model read it"}}
		withhold.Label, deny.Label = "Withhold it, and go on", "Block the request"
	}
	if slices.ContainsFunc(needs, func(n Need) bool { return n.Cause == Detection }) &&
		!slices.ContainsFunc(needs, func(n Need) bool { return n.Finding.Span.Sealed }) {
		choices = append(choices, withhold)
	}
	return append(choices, deny)
}

func onlySpans(needs []Need) bool {
	return !slices.ContainsFunc(needs, func(n Need) bool { return n.Cause != Detection })
}

// Remember takes in a person's answer to needs, after which [Decide] no longer asks
// about them for the request that once belongs to. An answer that was not on offer denies.
func (s *State) Remember(needs []Need, answer flow.Answer, once Once, now time.Time) {
	if s.grants == nil {
		s.grants, s.denials, s.spans = map[key]grant{}, map[key]time.Time{}, map[key]OnDetection{}
	}
	maps.DeleteFunc(s.denials, func(_ key, until time.Time) bool { return !now.Before(until) })
	if !slices.ContainsFunc(Choices(needs), func(c flow.Choice) bool { return c.Answer == answer }) {
		answer = flow.Deny
	}
	spansAlone := onlySpans(needs)
	for _, need := range needs {
		switch {
		case need.Cause == Detection:
			s.rememberSpan(need, answer, spansAlone)
		case answer == flow.Deny:
			s.denials[need.exact] = now.Add(denialLength)
		default:
			once[need.exact] = true
			s.rememberGrant(need, answer, now)
		}
	}
}

func (s *State) rememberSpan(need Need, answer flow.Answer, spansAlone bool) {
	switch {
	case answer == flow.Withhold:
		s.spans[need.exact] = DetectWithhold
	case answer != flow.Deny:
		s.spans[need.exact] = DetectLog
	case spansAlone: // otherwise the no may have been to the host
		s.spans[need.exact] = DetectBlock
	}
}

func (s *State) rememberGrant(need Need, answer flow.Answer, now time.Time) {
	switch answer {
	case flow.AllowQuarter:
		s.grants[need.broad] = grant{until: now.Add(grantLength)}
	case flow.AllowRun:
		s.grants[need.broad] = grant{}
	}
}
