package policy

import (
	"maps"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plan"
)

// State is what a run remembers: people's answers, and what it has read. The zero value
// remembers nothing. The caller keeps it under a lock.
type State struct {
	grants   map[key]Grant
	denials  map[key]denial
	tickets  map[key]*ticket
	series   map[key]*series
	spans    map[key]Choice
	packages map[key]flow.Person // allowed once, and by whom
	lastHit  []flow.Evidence     // passages of the last flagged text that the model has read

	taint    Taint
	stolen   string // the credential whose decoy was sent astray
	position plan.Position
	passes   []pass
	unwanted map[key]bool // provider's tools that a person has refused
	repeats  repeats
}

// A denial is a person's no, which stands for a while so that retries do not ask again.
type denial struct {
	until time.Time
	by    flow.Person
}

// A key names something that a person can allow or deny.
type key struct {
	kind    keyKind
	target  flow.Target
	service string
	server  string // see [flow.Call.Server]
	effect  flow.Effect
	detail  string
	digest  flow.Digest
	peril   peril
}

type keyKind int

const (
	hostKey      keyKind = iota + 1 // detail is the private address, if any
	accountKey                      // detail is the credential's fingerprint
	loginKey                        // service is the credential; detail is the account
	scopeKey                        // detail is the scope
	operationKey                    // detail is the summary
	seriesKey                       // detail is the scope and the series
	spanKey                         // detail is the source
	toolKey                         // service is the tool; detail is its destinations
	offerKey                        // service is the tool; detail is where the provider would go
	pinKey                          // service is the MCP server
	crossingKey                     // detail is the servers whose data it gets
	packageKey                      // service is the ecosystem; server is the topic; detail is the package
)

// A yes to a provider's credential says whose account that is, whatever the agent reads.
func (k key) suspendable() bool { return k.kind != accountKey }

func spanKeyOf(span flow.Span) key {
	return key{kind: spanKey, detail: span.Source, digest: span.Digest}
}

// A Choice is a person's word on a flagged span, which stands for the run.
type Choice struct {
	Response OnDetection
	Answer   flow.Answer
	By       flow.Person
}

// Hit notes that the model has read flagged text. That suspends the standing grants,
// and ends every yes that is still waiting for its request.
func (s *State) Hit(source string, signals ...flow.Signal) {
	passages := flagged(source, signals)
	if s.lastHit = passages[:min(len(passages), maxLeads)]; len(passages) == 0 {
		s.lastHit = []flow.Evidence{{Kind: flow.FlaggedText, Source: source}}
	}
	for k, grant := range s.grants {
		grant.Suspended = k.suspendable()
		s.grants[k] = grant
	}
	s.endSingleAnswers()
}

func (s *State) endSingleAnswers() {
	clear(s.tickets)
	clear(s.series)
	clear(s.packages)
	for i := range s.passes {
		s.passes[i].stale = true
	}
}

// tidy makes s ready for a change, and drops what has run out.
func (s *State) tidy(now time.Time) {
	if s.grants == nil {
		s.grants, s.denials, s.spans = map[key]Grant{}, map[key]denial{}, map[key]Choice{}
		s.tickets, s.series, s.unwanted = map[key]*ticket{}, map[key]*series{}, map[key]bool{}
		s.packages = map[key]flow.Person{}
	}
	maps.DeleteFunc(s.grants, func(_ key, g Grant) bool { return !g.liveAt(now) })
	maps.DeleteFunc(s.denials, func(_ key, d denial) bool { return !now.Before(d.until) })
	maps.DeleteFunc(s.tickets, func(_ key, t *ticket) bool { return !t.liveAt(now) })
	maps.DeleteFunc(s.series, func(_ key, r *series) bool { return !r.liveAt(now) })
}
