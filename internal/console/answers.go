package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

// answers are to the three questions: what did it read, what did it call, what left the machine?
type answers struct {
	Read   table[string, reading] `json:"read"`
	Called table[called, calling] `json:"called"`
	Sent   table[string, sending] `json:"sent"`
	open   map[uint64]*openRequest
}

// An openRequest has had a decision, and has not ended.
type openRequest struct {
	counted map[decided]bool // a decision is one reason, and an act may have several
	passed  *sending
}

type decided struct {
	call    string
	what    called
	outcome trace.Outcome
}

// A reading is a source of text that went to the model, or a package that was downloaded.
type reading struct {
	Source  string `json:"source"`
	Surface string `json:"surface"`
	Size    int64  `json:"size"`
	Flagged bool   `json:"flagged,omitempty"`
	Review  bool   `json:"review,omitempty"`
}

type called struct{ name, subject, host string }

// A calling is a tool with its command, file or URL, or an operation that changes something or was refused.
type calling struct {
	Name    string `json:"name"`
	Subject string `json:"subject,omitempty"`
	Host    string `json:"host,omitempty"`
	Effect  string `json:"effect,omitempty"`
	Passed  int    `json:"passed"`
	Blocked int    `json:"blocked"`
}

// A sending is the traffic to one host.
type sending struct {
	Host        string   `json:"host"`
	Model       bool     `json:"model,omitempty"`
	Requests    int      `json:"requests"`
	Refused     int      `json:"refused"`
	Unended     int      `json:"unended"` // let through, and still under way or cut off by a kill
	Sent        int64    `json:"bytes_sent"`
	Credentials []string `json:"credentials,omitempty"`
}

func (a *answers) count(e trace.Event) {
	switch p := e.Payload.(type) {
	case trace.SpanRead:
		a.Read.row(p.Source, reading{Source: p.Source, Surface: string(p.Surface)}, false).Size += int64(p.Size)
	case trace.Finding:
		row := a.Read.row(p.Source, reading{Source: p.Source, Surface: string(p.Surface)}, p.Flagged)
		row.Flagged, row.Review = row.Flagged || p.Flagged, row.Review || !p.Flagged
	case trace.PackageFetched:
		name := strings.TrimSpace(p.Name + " " + p.Version)
		a.Read.row(p.Ecosystem+"\x00"+name, reading{Source: name, Surface: p.Ecosystem + " package"}, false)
	case trace.ToolCalled:
		what := called{name: p.Tool, subject: p.Subject}
		a.Called.row(what, calling{Name: p.Tool, Subject: p.Subject}, len(p.Destinations) > 0).Passed++
	case trace.Decision:
		a.countDecision(e.Request, p)
	case trace.RequestDone:
		if r := a.open[e.Request]; r != nil && r.passed != nil {
			r.passed.Unended--
		}
		delete(a.open, e.Request)
		a.countRequest(p)
	}
}

// changes reports whether d is about a write. Where no service describes it, its method says so.
func changes(d trace.Decision) bool {
	if d.Effect != "" {
		return d.Effect != flow.Read.String()
	}
	method, _, _ := strings.Cut(d.Operation, " ")
	return d.Service == "" && slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}, method)
}

func (a *answers) opened(request uint64) *openRequest {
	if a.open == nil {
		a.open = map[uint64]*openRequest{}
	}
	if a.open[request] == nil {
		a.open[request] = &openRequest{counted: map[decided]bool{}}
	}
	return a.open[request]
}

func (a *answers) countDecision(request uint64, d trace.Decision) {
	r := a.opened(request)
	if d.Outcome == trace.Allow && d.Host != "" && d.Call == "" && r.passed == nil {
		r.passed = a.Sent.row(d.Host, sending{Host: d.Host}, changes(d))
		r.passed.Unended++
	}
	if d.Operation == "" || d.Outcome == trace.Allow && !changes(d) {
		return // it is counted with its request or its call
	}
	fresh := calling{Name: d.Operation, Host: d.Host, Effect: d.Effect}
	if tool, ok := strings.CutPrefix(d.Operation, "call to "); ok && d.Call != "" {
		fresh = calling{Name: tool}
	}
	key := decided{d.Call, called{name: fresh.Name, host: fresh.Host}, d.Outcome}
	row := a.Called.row(key.what, fresh, true)
	if row.Effect = cmp.Or(row.Effect, d.Effect); r.counted[key] {
		return
	}
	if r.counted[key] = true; d.Outcome == trace.Allow {
		row.Passed++
	} else {
		row.Blocked++
	}
}

func (a *answers) countRequest(r trace.RequestDone) {
	row := a.Sent.row(r.Host, sending{Host: r.Host}, !r.Refused && r.Sent > 0)
	if r.Refused {
		row.Refused++
		return
	}
	row.Requests, row.Sent, row.Model = row.Requests+1, row.Sent+r.Sent, row.Model || r.ModelAPI != ""
	for _, name := range r.Decoys {
		if !slices.Contains(row.Credentials, name) {
			row.Credentials = append(row.Credentials, name)
		}
	}
}
