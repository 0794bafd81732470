// Package explain says how a request would be classed and decided, and why. It sends nothing.
package explain

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
)

// A Gate judges a request without acting on it.
type Gate interface {
	Explain(r *http.Request) (flow.Facts, policy.Decision, error)
}

// Request returns a request as the proxy would hand it to the gate.
func Request(ctx context.Context, method, rawURL string, header http.Header, content []byte) (*http.Request, error) {
	if !strings.Contains(rawURL, "://") {
		rawURL = "https://" + rawURL
	}
	r, err := http.NewRequestWithContext(ctx, strings.ToUpper(method), rawURL, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if r.Header = header; r.URL.Path == "" {
		r.URL.Path = "/"
	}
	return r, nil
}

// Text explains a decision to a person.
func Text(rules *policy.Rules, facts flow.Facts, decision policy.Decision) string {
	var b strings.Builder
	row := func(label, text string) { fmt.Fprintf(&b, "%-10s %s\n", label, plain.Line(text)) }
	row("Request", facts.Line)
	row("Host", facts.Target.String()+": "+standing(rules, facts))
	if facts.Service != "" {
		row("Service", fmt.Sprintf("%s, in mode %s", facts.Service, rules.Mode(facts.Service, facts.Target)))
	}
	for _, op := range facts.Operations {
		row("Operation", op.Effect.String()+": "+op.Summary)
		if op.Unread != nil {
			row("", "classed as the worst that it could be: "+op.Unread.Error())
		}
		if op.Probe != nil {
			row("", "in a run, the server is asked first, and may show it to be milder")
		}
	}
	if supply := facts.Supply; supply.Name != "" {
		row("Package", fmt.Sprintf("%s, from %s at %s; in a run, its age and advisories may change the decision", supply.Name, supply.Ecosystem, supply.Registry))
	}
	if facts.ModelAPI != "" {
		row("Model API", facts.ModelAPI+", with on_detection = "+string(rules.OnDetection))
	}
	for _, finding := range facts.Findings {
		row("Finding", "possible "+finding.Detector()+" in "+finding.Span.Source)
	}

	row("Decision", [...]string{"refuse", "ask a person", "allow"}[decision.Outcome])
	for _, reason := range decision.Reasons {
		row("Because", reason.Message)
		if reason.Hint != "" {
			row("Hint", reason.Hint)
		}
	}
	for _, question := range decision.Questions() {
		row("Question", question.Title)
		if question.Covers != "" {
			row("", "a standing yes would cover "+question.Covers)
		}
	}
	for _, finding := range decision.Withhold {
		row("Withheld", finding.Span.Source)
	}
	return b.String()
}

func standing(rules *policy.Rules, facts flow.Facts) string {
	_, endpoint := rules.Endpoint(facts.Target)
	switch {
	case endpoint:
		return "an endpoint that your settings or tools name"
	case rules.Allow.Match(facts.Target):
		return "in network.allow"
	case facts.Standing == flow.ModelProvider:
		return "a model provider"
	case facts.Standing == flow.Telemetry:
		return "where an agent sends its telemetry"
	case facts.Standing == flow.RegistryRead, facts.Supply.Named:
		return "a package registry that your tools name"
	case facts.Standing == flow.ServiceHost:
		return "a guarded service's own host"
	case facts.Target.Private():
		return "a private address that nothing names"
	}
	return "nothing names it, and network.other_hosts is " + string(rules.OtherHosts)
}
