package trace

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"drawbar/internal/plain"
)

// nextLine continues an entry of the timeline, under its text.
var nextLine = "\n" + strings.Repeat(" ", 24)

// describe words one entry of the timeline.
func describe(payload Payload) (verb, text string) {
	switch p := payload.(type) {
	case RunStarted:
		return "started", startText(p)
	case RunEnded:
		return "ended", "status=" + strconv.Itoa(p.Status)
	case SpanRead:
		return "read", fmt.Sprintf("%s (%s, %s)", field(p.Source), field(p.Surface), size(int64(p.Size)))
	case Finding:
		if verb = "review"; p.Flagged {
			verb = "FLAG"
		}
		return verb, field(p.Source) + " signals=" + signalList(p.Signals) +
			quotedPair("preview", plain.Clip(p.Preview, previewLength)) + quotedPair("decoded", p.Decoded)
	case Decision:
		text = p.subject() + pair("cause", p.Cause) + pair("effect", p.Effect) + pair("source", p.Source) +
			pair("reason", p.Reason) + answerPairs(p) + quotedPair("message", p.Message) + p.personPairs()
		if p.Hint != "" {
			text += nextLine + "hint: " + plain.Line(p.Hint)
		}
		return p.Outcome.word(), text
	case RequestDone:
		if p.Refused {
			return "refused", callText(p)
		}
		return "called", callText(p)
	case ToolCalled:
		if text = field(p.Tool); p.Subject != "" {
			text += " " + field(p.Subject)
		}
		return "tool", text + pair("labels", strings.Join(p.Labels, ",")) + listPair("to", p.Destinations) +
			pair("reason", p.Reason) + p.pairs()
	case Tainted:
		if p.Label == "outward" {
			return "acts", "outward, first in " + field(p.Source)
		}
		return "holds", field(p.Label) + " content from " + field(p.Source)
	case ApprovalRequired:
		return "asked", plain.Quote(p.Title) + quotedPair("operation", p.Operation) + quotedPair("arguments", p.Arguments)
	case Lead:
		if text = field(p.Role); p.Value != "" {
			text += " " + field(p.Value)
		}
		return "lead", text + " came from " + field(p.Source) + listPair("labels", p.Labels) + quotedPair("passage", plain.Clip(p.Passage, previewLength))
	case Body:
		return "body", bodyText(p)
	case PackageFetched:
		if text = field(p.Ecosystem) + " " + field(p.Name) + pair("version", p.Version) + pair("host", p.Host); !p.Published.IsZero() {
			text += pair("published", p.Published.Format(time.DateOnly))
		}
		return "package", text
	case Notice:
		return "notice", tag(p.Topic) + " " + plain.Quote(p.Message)
	case Pruned:
		return "pruned", fmt.Sprintf("the events up to %d", p.Through) + pair("reason", p.Reason)
	}
	return string(payload.Kind()), ""
}

func startText(r RunStarted) string {
	text := "drawbar " + field(r.Mode)
	if len(r.Command) > 0 {
		text += " -- " + joinFields(r.Command, " ")
	}
	return text + pair("workspace", r.Workspace)
}

func callText(r RequestDone) string {
	// A URL reads badly in quotes, and only needs them if it is not one word.
	url := r.Host + r.Path
	if strings.ContainsAny(url, ` "`) || plain.Line(url) != url {
		url = plain.Quote(url)
	}
	status := "no reply"
	if r.Status != 0 {
		status = strconv.Itoa(r.Status)
	}
	text := field(r.Method) + " " + url + " → " + status
	if !r.Refused {
		text += fmt.Sprintf(" (%s out, %s in, %s)", size(r.Sent), size(r.Received), r.Duration.Round(time.Millisecond))
	}
	text += pair("model", r.ModelAPI) + pair("service", r.Service) + pair("effect", r.Effect)
	if r.InputTokens+r.OutputTokens > 0 {
		text += fmt.Sprintf(" tokens_in=%d tokens_out=%d", r.InputTokens, r.OutputTokens)
	}
	text += listPair("credentials", r.Decoys)
	if r.Stopped {
		text += " stopped=true"
	}
	return text + pair("reason", r.Reason) + r.pairs() + quotedPair("error", r.Error)
}

// bodyText puts a bar before each line of the body, so that none can pass for an entry.
func bodyText(b Body) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s, %s%s%s", field(b.Direction), size(b.Size), pair("host", b.Host), pair("type", b.ContentType))
	if b.Binary {
		text.WriteString(" (not text, so not kept)")
	} else if b.Cut {
		text.WriteString(" (only its start is kept)")
	}
	for _, line := range plain.Lines(b.Text) {
		text.WriteString("\n    | " + line)
	}
	return text.String()
}

func (a Approval) pairs() string { return pair("approved_by", a.By) + pair("approved_via", a.Via) }

func (d Decision) personPairs() string {
	return d.pairs() + pair("denied_by", d.DeniedBy) + pair("denied_via", d.DeniedVia)
}
