package policy

import (
	"fmt"
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const maxSource = 200

func (j *judgement) detection() {
	for _, finding := range j.facts.Findings {
		response, code := j.rules.OnDetection, "detected"
		if choice, ok := j.state.spans[spanKeyOf(finding.Span)]; ok && response == DetectAsk {
			if j.Chosen == nil {
				j.Chosen = map[int]Choice{}
			}
			response, code, j.Chosen[finding.Index] = choice.Response, "denied", choice
		}
		switch {
		case response == DetectLog:
		case response == DetectAsk:
			j.Needs = append(j.Needs, askAbout(finding, j.facts.Target))
		case response != DetectWithhold:
			reason := detected(finding, code)
			reason.By = j.Chosen[finding.Index].By
			j.deny(reason)
		case finding.Span.Sealed:
			j.deny(detected(finding, "sealed"))
		default:
			j.Withhold = append(j.Withhold, finding)
		}
	}
}

func detected(finding flow.Finding, code string) Reason {
	hint := `with detect.on_detection = "withhold" the conversation goes on without the text`
	if code == "sealed" {
		hint = "the provider signed that text, so it cannot be withheld: rewind the conversation or start a new one"
	}
	source := plain.Line(plain.Clip(finding.Span.Source, maxSource))
	return Reason{
		Cause: Detection, Code: code, Status: http.StatusUnavailableForLegalReasons,
		Subject: finding.Span.Source, Span: finding.Span, Hint: hint,
		Message: fmt.Sprintf("Drawbar blocked this request: possible %s detected in %s.", finding.Detector(), source),
	}
}

// Notice returns what the model reads in place of a withheld span. It is the same on
// every turn, and holds no outside text: a file's name can be an instruction too.
func Notice(finding flow.Finding) string {
	return "[Drawbar withheld this content: possible " + finding.Detector() + ". Carry on without it, and tell the user.]"
}

func askAbout(finding flow.Finding, target flow.Target) Need {
	var detail []string
	if finding.Unread != nil {
		detail = append(detail, "It could not be scanned: "+finding.Unread.Error())
	}
	evidence, rest := flagged(finding.Span.Source, finding.Verdict.Signals), ""
	if len(evidence) > 0 {
		rest = strings.Join(detail, "")
	}
	for _, signal := range finding.Verdict.Signals {
		if signal.Severity != flow.High {
			continue
		}
		detail = append(detail, fmt.Sprintf("%s, line %d: %s", signal.Name, signal.Line, signal.Passage))
		if signal.Decoded != "" {
			detail = append(detail, "hidden text: "+signal.Decoded)
		}
	}
	return Need{
		Cause: Detection, Finding: finding, exact: spanKeyOf(finding.Span),
		Question: flow.Question{
			Title:     "Possible " + finding.Detector() + " on its way to " + target.String(),
			Operation: finding.Span.Source,
			Detail:    strings.Join(detail, "\n"),
			Evidence:  evidence, Rest: rest,
		},
	}
}
