package policy

import (
	"cmp"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const twoHint = `a run that has read untrusted content and holds private data needs a person to act outward; see flow.rule_of_two`

// Taint holds the first source of each of two facts of the Rule of Two, or "" while it is not so.
type Taint struct{ Untrusted, Private string }

// Taint returns what the run has read.
func (s *State) Taint() Taint { return s.taint }

// Learn notes that the run has read something with these labels, and returns those that are news.
func (s *State) Learn(labels flow.Labels, source string) (news flow.Labels) {
	source = cmp.Or(plain.Clip(source, maxSource), "an unnamed source")
	if labels.Has(flow.Untrusted) && s.taint.Untrusted == "" {
		s.taint.Untrusted, news = source, news|flow.Untrusted
	}
	if labels.Has(flow.Private) && s.taint.Private == "" {
		s.taint.Private, news = source, news|flow.Private
	}
	return news
}

// Trip notes that a credential's decoy was sent where it does not belong. That ends
// every yes, and from now on each write needs its own. It reports whether that is news.
func (s *State) Trip(credential string) (first bool) {
	first, s.stolen = s.stolen == "", cmp.Or(s.stolen, credential)
	clear(s.grants)
	s.endSingleAnswers()
	return first
}

// Peril is what a person must know to allow an outward action. A yes covers no more than they knew.
type peril int

const (
	calm     peril = iota
	exposed        // the run has read untrusted content and holds private data
	carrying       // and this action has some of that data on board
	robbed         // a decoy was sent astray
)

// weigh returns the peril of an outward action.
func (j *judgement) weigh() peril {
	switch taint := j.state.taint; {
	case j.state.stolen != "":
		return robbed
	case j.rules.RuleOfTwo == TwoOff || !j.private():
		return calm
	case taint.Untrusted == "":
		j.Provisional = true
		return calm
	case len(j.facts.Carried) > 0:
		return carrying
	}
	return exposed
}

func (j *judgement) private() bool { return j.state.taint.Private != "" || len(j.facts.Carried) > 0 }

func (j *judgement) holdsTwo() bool { return j.state.taint.Untrusted != "" && j.private() }

func (j *judgement) forbids(p peril) bool {
	return p != calm && j.rules.RuleOfTwo == TwoBlock && j.holdsTwo()
}

func (j *judgement) ruleOfTwo(subject string) Reason {
	return blocked(Flow, "rule_of_two", subject, "this run has read untrusted content and holds private data",
		`set flow.rule_of_two to "ask" to approve such actions as they come`)
}
