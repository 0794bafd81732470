package console

import (
	"cmp"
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
		a.countDecision(p)
	case trace.RequestDone:
		a.countRequest(p)
	}
}

func (a *answers) countDecision(d trace.Decision) {
	changes := d.Effect != "" && d.Effect != flow.Read.String()
	if d.Operation == "" || d.Outcome == trace.Allow && !changes {
		return // it is counted with its request or its call
	}
	fresh := calling{Name: d.Operation, Host: d.Host, Effect: d.Effect}
	if tool, ok := strings.CutPrefix(d.Operation, "call to "); ok && d.Call != "" {
		fresh = calling{Name: tool}
	}
	row := a.Called.row(called{name: fresh.Name, host: fresh.Host}, fresh, true)
	if row.Effect = cmp.Or(row.Effect, d.Effect); d.Outcome == trace.Allow {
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
