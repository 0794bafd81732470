// Package policy turns facts about a request into a decision. It does no I/O and
// reads no clock: [Decide] depends on its arguments alone, and changes none of them.
package policy

import (
	"errors"
	"net/http"
	"time"

	"drawbar/internal/flow"
)

// Decide weighs every rule, so that a refusal has all its reasons and a prompt all its
// questions. A denial asks nothing. Once is what the request has already been allowed.
func Decide(rules *Rules, state *State, facts *flow.Facts, once *Once, now time.Time) Decision {
	j := judgement{rules: rules, state: state, facts: facts, once: once, now: now}
	j.audience()
	if facts.MCP.Message {
		j.message()
	} else if facts.Call == nil || facts.Target != (flow.Target{}) {
		j.credentials()
		j.readable()
		j.network()
		j.guardrail()
		j.supply()
		j.detection()
		j.offers()
	}
	j.call()
	j.loop()
	switch {
	case len(j.Reasons) > 0:
		return Decision{Reasons: j.Reasons}
	case len(j.Needs) > 0:
		j.Outcome = Ask
	default:
		j.Outcome = Allow
	}
	return j.Decision
}

// A judgement is a decision in the making.
type judgement struct {
	Decision
	rules *Rules
	state *State
	facts *flow.Facts
	once  *Once
	now   time.Time

	hostInQuestion bool
}

func (j *judgement) readable() {
	err := j.facts.Unread
	if err == nil {
		return
	}
	code, status := "malformed", http.StatusBadRequest
	switch {
	case errors.Is(err, flow.ErrTooLarge):
		code, status = "too_large", http.StatusRequestEntityTooLarge
	case errors.Is(err, flow.ErrUpgrade):
		code, status = CodeUpgrade, http.StatusUpgradeRequired
	case errors.Is(err, errors.ErrUnsupported):
		code = codeUnsupported
	}
	j.deny(Reason{Cause: Unreadable, Code: code, Status: status, Message: "Drawbar cannot inspect this request: " + err.Error()})
}

// CodeUpgrade is the code of the routine refusal that moves a model client from a WebSocket to HTTP.
const CodeUpgrade = "websocket"

// codeUnsupported is that of another: a request that an agent makes by itself, and can do without.
const codeUnsupported = "unsupported"

// require settles need by what people have already said, or else adds it to the questions.
// Any of the wider grants will do in place of the need's own.
func (j *judgement) require(need Need, wider ...key) {
	if need.outward {
		if need.peril = j.weigh(); j.forbids(need.peril) {
			j.deny(j.ruleOfTwo(need.subject))
			return
		}
	}
	need.ticket = need.exact
	need.ticket.digest = flow.DigestOf(need.Question.Operation + "\n" + need.Question.Detail + "\n" + j.facts.Content.String())
	need.ticket.peril = j.perilOfTicket(need)
	if j.once.holds(need) {
		j.AllowedOnce, j.By = append(j.AllowedOnce, need), j.once.by
		return
	}
	for _, k := range []key{need.exact, need.series} {
		if no := j.state.denials[k]; j.now.Before(no.until) {
			reason := need.refusal("denied", "a person denied it")
			reason.By = no.by
			j.deny(reason)
			return
		}
	}
	suspended := false
	for _, k := range append(wider, need.broad) {
		if grant, ok := j.state.grants[k]; ok && grant.liveAt(j.now) {
			if !grant.Suspended && grant.peril >= need.peril {
				j.Granted, j.By = j.Granted || k.suspendable(), grant.by
				return
			}
			suspended = true
		}
	}
	if by, ok := j.state.allowsOnce(need, j.now); ok {
		j.AllowedOnce, j.By = append(j.AllowedOnce, need), by
		return
	}

	if suspended {
		need.Question.Title += " (your earlier yes is suspended)"
	}
	if need.peril == robbed {
		need.Question.Covers = ""
	}
	if len(j.Needs) == 0 {
		j.warn(&need.Question, need.peril)
	}
	j.Needs = append(j.Needs, need)
}
