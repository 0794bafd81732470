package policy

import (
	"slices"
	"strconv"
	"time"

	"drawbar/internal/flow"
)

const (
	grantLength  = 15 * time.Minute
	denialLength = 60 * time.Second
)

// Choices returns the answers on offer. The last one refuses.
func (d Decision) Choices() []flow.Choice {
	if choices := d.pinChoices(); choices != nil {
		return choices
	}
	choices := []flow.Choice{
		{Answer: flow.AllowOnce, Label: "Allow once"},
		{Answer: flow.AllowQuarter, Label: "Allow for 15 minutes"},
		{Answer: flow.AllowRun, Label: "Allow for the rest of the run"},
	}
	if !d.needsOnly(func(n Need) bool { return n.peril != robbed && n.exact.kind != loginKey }) {
		return []flow.Choice{choices[0], {Answer: flow.Deny, Label: "Deny"}}
	}
	withhold := flow.Choice{Answer: flow.Withhold, Label: "Allow once, but withhold the flagged text"}
	deny := flow.Choice{Answer: flow.Deny, Label: "Deny"}
	if d.needsOnly(func(n Need) bool { return n.Cause == Detection }) {
		choices = []flow.Choice{{Answer: flow.AllowRun, Label: "Allow: let the model read it"}}
		withhold.Label, deny.Label = "Withhold it, and go on", "Block the request"
	}
	if !d.needsOnly(func(n Need) bool { return n.Cause != Detection }) && d.needsOnly(func(n Need) bool { return !n.Finding.Span.Sealed }) {
		choices = append(choices, withhold)
	}
	if d.needsOnly(func(n Need) bool { return n.Cause == SupplyChain && n.exact == n.broad }) { // a gap, which is the registry's
		choices = choices[2:]
	}
	if d.Removable() {
		deny.Label = "Go on without it"
	}
	if d.needsOnly(func(n Need) bool { return n.Cause == Network && n.exact.kind == hostKey }) {
		choices = append(choices, flow.Choice{Answer: flow.AllowAlways, Label: "Always allow: save the host to the settings"})
	}
	return append(choices, deny)
}

func (d Decision) needsOnly(such func(Need) bool) bool {
	return !slices.ContainsFunc(d.Needs, func(n Need) bool { return !such(n) })
}

// Answered is a prompt and what came of it.
type Answered struct {
	Decision Decision
	Answer   flow.Answer // one that was not on offer denies
	By       flow.Person
	// Waiting is how many requests, still connected, would have put exactly these questions.
	Waiting int
	// ID is unique, and names any grant.
	ID string
}

// Remember takes in a person's answer, after which [Decide] no longer asks those questions
// of the request. If its client has given up, a yes waits for it to try again.
func (s *State) Remember(a Answered, now time.Time) {
	s.tidy(now)
	if !slices.ContainsFunc(a.Decision.Choices(), func(c flow.Choice) bool { return c.Answer == a.Answer }) {
		a.Answer = flow.Deny
	}
	spansAlone := a.Decision.needsOnly(func(n Need) bool { return n.Cause == Detection })
	done := map[key]bool{}
	for i, need := range a.Decision.Needs {
		switch {
		case need.Cause == Detection:
			s.rememberSpan(need, a, spansAlone)
		case need.Cause == SupplyChain && (a.Answer == flow.Deny || a.Answer == flow.AllowOnce):
			s.rememberPackages(need, a, now)
		case a.Answer == flow.Deny && need.removable:
			s.unwanted[need.exact] = true
		case a.Answer == flow.Deny:
			s.denials[need.exact] = denial{now.Add(denialLength), a.By}
			if need.series != (key{}) && !need.last {
				s.denials[need.series] = s.denials[need.exact]
			}
		case a.Answer == flow.AllowOnce || a.Answer == flow.Withhold:
			if !done[need.ticket] {
				s.rememberOnce(need, a, now)
			}
			done[need.ticket] = true
		case !done[need.broad]:
			done[need.broad] = true
			grant := Grant{ID: a.ID, Covers: need.Question.Covers, Given: now, by: a.By, peril: need.peril}
			if len(done) > 1 {
				grant.ID += "-" + strconv.Itoa(i+1)
			}
			if a.Answer == flow.AllowQuarter {
				grant.Until = now.Add(grantLength)
			}
			s.grants[need.broad] = grant
		}
	}
}

func (s *State) rememberOnce(need Need, a Answered, now time.Time) {
	s.addTicket(need.ticket, ticket{uses: min(max(a.Waiting, 1), maxMerged), by: a.By, until: now.Add(ticketLength)}, now)
	if need.series != (key{}) && !need.last {
		s.series[need.series] = &series{effect: need.exact.effect, peril: need.peril, by: a.By, began: now, idle: now}
	}
}

func (s *State) rememberSpan(need Need, a Answered, spansAlone bool) {
	switch {
	case a.Answer == flow.Withhold:
		s.spans[need.exact] = Choice{DetectWithhold, a.Answer, a.By}
	case a.Answer != flow.Deny:
		s.spans[need.exact] = Choice{DetectLog, a.Answer, a.By}
	case spansAlone: // otherwise the no may have been to the host
		s.spans[need.exact] = Choice{DetectBlock, a.Answer, a.By}
	}
}
