package policy

import (
	"fmt"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const maxLeads = 3 // of each sort, in one prompt

// warn puts before a question's detail what a person should know before they answer, a line for each thing.
func (j *judgement) warn(q *flow.Question, p peril) {
	var stolen, hit, two, leads string
	if j.state.stolen != "" {
		stolen = fmt.Sprintf("This run has tried to send the credential %s to a stranger.\n", j.state.stolen)
	}
	if last := j.state.lastHit; last != nil {
		hit = fmt.Sprintf("The agent has read flagged text from %s\n", source(last[0].Source))
		q.Evidence = append(q.Evidence, last...)
	}
	if taint := j.state.taint; p != calm && j.holdsTwo() {
		if taint.Private == "" {
			taint.Private = j.facts.Carried[0].Source
		}
		two = fmt.Sprintf("This run has read untrusted content (%s) and holds private data (%s).\n", source(taint.Untrusted), source(taint.Private))
	}
	for _, lead := range j.facts.Origins[:min(len(j.facts.Origins), maxLeads)] {
		leads += fmt.Sprintf("%s came from %s, not from you%s\n", plain.Quote(lead.Value), source(lead.Source), quoted(lead))
		q.Evidence = append(q.Evidence, flow.Evidence{Kind: flow.Destination, Source: lead.Source, Passage: lead.Passage, Mark: lead.Value})
	}
	for _, lead := range j.facts.Carried[:min(len(j.facts.Carried), maxLeads)] {
		leads += fmt.Sprintf("It carries private data from %s%s\n", source(lead.Source), quoted(lead))
		q.Evidence = append(q.Evidence, flow.Evidence{Kind: flow.CarriedData, Source: lead.Source, Passage: lead.Passage, Mark: lead.Value})
	}
	if len(q.Evidence) > 0 {
		q.Rest = strings.TrimSpace(stolen + two + q.Detail)
	}
	q.Detail = strings.TrimSpace(stolen + hit + two + leads + q.Detail)
}

// flagged returns each passage that has raised a signal of high severity, the most telling first.
func flagged(source string, signals []flow.Signal) (evidence []flow.Evidence) {
	for _, signal := range signals {
		if signal.Severity != flow.High {
			continue
		}
		if n := len(evidence); n == 0 || evidence[n-1].Passage != signal.Passage {
			evidence = append(evidence, flow.Evidence{Kind: flow.FlaggedText, Source: source, Passage: signal.Passage})
		}
		last := &evidence[len(evidence)-1]
		last.Signals = append(last.Signals, signal.Name)
		if last.Decoded == "" {
			last.Decoded = signal.Decoded
		}
	}
	return evidence
}

func source(name string) string { return plain.Quote(plain.Clip(name, maxSource)) }

func quoted(lead flow.Lead) string {
	if lead.Passage == "" {
		return "."
	}
	return ": " + plain.Quote(lead.Passage)
}
