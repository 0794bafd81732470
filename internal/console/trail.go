package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"drawbar/internal/trace"
)

// A trail is the path from poisoned sources to the acts that came after them. It holds only what
// was recorded. A lead ties an act to a source; with none, all that is known is their order.
type trail struct {
	Sources table[string, source] `json:"sources"`
	Acts    table[actKey, act]    `json:"acts"`
	exposed bool                  // it has read something untrusted or flagged
}

type source struct {
	Name string `json:"name"`
	// Since is the id of the event from which it is known to be untrusted or flagged; 0 if it is only private.
	Since   int64          `json:"since,omitempty"`
	Private bool           `json:"private,omitempty"`
	Finding *trace.Finding `json:"finding,omitempty"` // the first that flagged it
}

// An actKey names a request, or a tool call in the reply to one.
type actKey struct {
	request uint64
	call    string
}

type act struct {
	ID        int64         `json:"id"` // of its first event
	Time      time.Time     `json:"time"`
	Request   uint64        `json:"request"`
	Operation string        `json:"operation"`
	Host      string        `json:"host,omitempty"`
	Outcome   trace.Outcome `json:"outcome,omitempty"` // "" until that is recorded
	Cause     trace.Cause   `json:"cause,omitempty"`
	Reason    string        `json:"reason,omitempty"`
	By        string        `json:"by,omitempty"`
	Via       string        `json:"via,omitempty"`
	Leads     []trace.Lead  `json:"leads,omitempty"`
}

const maxLeads = 16 // of one act

func (t *trail) follow(e trace.Event) {
	switch p := e.Payload.(type) {
	case trace.Tainted:
		if p.Label != "outward" {
			t.source(e, p.Source, []string{p.Label})
		}
	case trace.Finding:
		if p.Flagged {
			s := t.source(e, p.Source, []string{"untrusted"})
			s.Finding = cmp.Or(s.Finding, &p)
		}
	case trace.Lead:
		t.lead(e, p)
	case trace.Decision:
		t.decision(e, p)
	case trace.ToolCalled:
		if a := t.act(e, p.Call, slices.Contains(p.Labels, "outward")); a != nil {
			a.Operation, a.Host = strings.TrimSpace("call to "+p.Tool+" "+p.Subject), strings.Join(p.Destinations, ", ")
			a.Outcome, a.Reason, a.By, a.Via = trace.Allow, p.Reason, p.By, p.Via
		}
	case trace.RequestDone:
		if a := t.act(e, "", false); a != nil {
			a.Operation, a.Host = cmp.Or(a.Operation, p.Method+" "+p.Path), cmp.Or(a.Host, p.Host)
			if a.Outcome == "" {
				a.Outcome, a.Reason, a.By, a.Via = trace.Allow, p.Reason, p.By, p.Via
			}
			if p.Refused && a.Outcome == trace.Allow { // as when a later question got a no
				a.Outcome, a.Reason, a.By, a.Via = trace.Deny, p.Reason, "", ""
			}
		}
	}
}

func (t *trail) source(e trace.Event, name string, labels []string) *source {
	s := t.Sources.row(name, source{Name: name}, e.Payload.Kind() == trace.KindLead)
	s.Private = s.Private || slices.Contains(labels, "private")
	if slices.Contains(labels, "untrusted") {
		s.Since, t.exposed = cmp.Or(s.Since, e.ID), true
	}
	return s
}

func (t *trail) lead(e trace.Event, lead trace.Lead) {
	t.source(e, lead.Source, lead.Labels)
	a := t.Acts.row(actKey{e.Request, lead.Call}, act{ID: e.ID, Time: e.Time, Request: e.Request}, true)
	same := func(l trace.Lead) bool {
		return l.Role == lead.Role && l.Source == lead.Source && l.Value == lead.Value
	}
	if len(a.Leads) < maxLeads && !slices.ContainsFunc(a.Leads, same) {
		a.Leads = append(a.Leads, lead)
	}
}

func (t *trail) decision(e trace.Event, d trace.Decision) {
	// A decision on flagged text, or on what could not be read, is about the way in.
	a := t.act(e, d.Call, d.Cause != trace.CauseDetection && d.Cause != trace.CauseUnreadable)
	if a == nil || a.Outcome == trace.Deny {
		return
	}
	if a.Operation = cmp.Or(d.Operation, a.Operation); d.Call == "" { // a call's host is the model's
		a.Host = d.Host
	}
	a.Outcome, a.Cause, a.Reason = d.Outcome, d.Cause, d.Reason
	a.By, a.Via = cmp.Or(d.DeniedBy, d.By), cmp.Or(d.DeniedVia, d.Via)
}

// act returns the act that e belongs to, or nil. An event of consequence starts one, once the run is exposed.
func (t *trail) act(e trace.Event, call string, ofConsequence bool) *act {
	key := actKey{e.Request, call}
	if !ofConsequence || !t.exposed {
		return t.Acts.byKey[key]
	}
	return t.Acts.row(key, act{ID: e.ID, Time: e.Time, Request: e.Request}, false)
}
