package policy

import (
	"time"

	"drawbar/internal/flow"
)

// "Allow once" is a yes to one action of the user's, which may take several requests.
const (
	maxMerged    = 10              // identical requests that were waiting for the same answer
	ticketLength = 5 * time.Minute // for a client that gave up to try again
	maxRetries   = 4
	retryWindow  = time.Minute
	seriesIdle   = time.Minute
	seriesLength = time.Hour
)

// A ticket lets requests pass that would put exactly the question that was answered.
type ticket struct {
	uses    int
	retries int // how many failed attempts led to it
	by      flow.Person
	until   time.Time
}

func (t *ticket) liveAt(now time.Time) bool { return t != nil && t.uses > 0 && now.Before(t.until) }

// A series lets the rest of one [flow.Operation.Series] pass.
type series struct {
	effect      flow.Effect
	peril       peril
	by          flow.Person
	began, idle time.Time // idle is when its last request ended
	inFlight    int
}

func (r *series) liveAt(now time.Time) bool {
	return r != nil && now.Before(r.began.Add(seriesLength)) && (r.inFlight > 0 || now.Before(r.idle.Add(seriesIdle)))
}

// Once holds what one request has taken of people's single answers. The zero value holds nothing.
type Once struct {
	retries map[key]int // by ticket: how many attempts came before this one
	series  []*series
	by      flow.Person
}

func (o *Once) holds(need Need) bool {
	_, ok := o.retries[need.ticket]
	return ok
}

// allowsOnce reports whether a single answer is waiting to be taken for need, and whose it is.
func (s *State) allowsOnce(need Need, now time.Time) (by flow.Person, ok bool) {
	if t := s.tickets[need.ticket]; t.liveAt(now) {
		return t.by, true
	}
	if run := s.series[need.series]; run.liveAt(now) && need.exact.effect >= run.effect && need.peril <= run.peril {
		return run.by, true
	}
	return by, false
}

// Spend moves into once the single answers on which an allowing decision rests, and counts
// its tool call. It must follow [Decide] under the same lock.
func (s *State) Spend(d Decision, once *Once, now time.Time) {
	s.spendCall(d, now)
	var ended []key
	for _, need := range d.AllowedOnce {
		if once.holds(need) {
			continue
		}
		if once.retries == nil {
			once.retries = map[key]int{}
		}
		once.retries[need.ticket], once.by = 0, d.By
		if t := s.tickets[need.ticket]; t.liveAt(now) {
			t.uses, once.retries[need.ticket] = t.uses-1, t.retries
		}
		if run := s.series[need.series]; run != nil {
			run.inFlight++
			once.series = append(once.series, run)
		}
		if need.last {
			ended = append(ended, need.series)
		}
	}
	for _, k := range ended {
		delete(s.series, k)
	}
}

// Retry lets the client repeat, a few times, a request that was allowed once and failed.
// A yes to a host is not extended: the stranger who runs it chooses what fails.
func (s *State) Retry(once *Once, now time.Time) {
	for k, retries := range once.retries {
		if retries < maxRetries && k.kind != hostKey {
			s.addTicket(k, ticket{uses: 1, retries: retries + 1, by: once.by, until: now.Add(retryWindow)}, now)
		}
	}
}

func (s *State) addTicket(k key, t ticket, now time.Time) {
	if old := s.tickets[k]; old.liveAt(now) {
		t.uses, t.retries = t.uses+old.uses, max(t.retries, old.retries)
	}
	s.tickets[k] = &t
}

// Empty reports whether the request rests on no single answer.
func (o *Once) Empty() bool { return len(o.retries) == 0 }

// Finish notes that the request has ended. It needs the state's lock.
func (o *Once) Finish(now time.Time) {
	for _, run := range o.series {
		run.inFlight, run.idle = run.inFlight-1, now
	}
	o.series = nil
}

// perilOfTicket finds a single yes that was given knowing as much as need would tell, or more.
func (j *judgement) perilOfTicket(need Need) peril {
	for need.ticket.peril = need.peril; need.ticket.peril <= robbed; need.ticket.peril++ {
		if j.once.holds(need) || j.state.tickets[need.ticket].liveAt(j.now) {
			return need.ticket.peril
		}
	}
	return need.peril
}
