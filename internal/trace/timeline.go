package trace

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"drawbar/internal/plain"
)

// WriteTrace writes one run's events for a person: what it read and called,
// in order, and then how much it sent to each host.
func WriteTrace(w io.Writer, events iter.Seq2[Event, error]) error {
	t := timeline{hosts: map[string]traffic{}}
	if err := writeEach(w, events, t.add); err != nil {
		return err
	}
	_, err := io.WriteString(w, t.footer())
	return err
}

// textColumn is the width of an entry's time, request and verb.
const textColumn = 24

type timeline struct {
	day   string
	ended bool
	hosts map[string]traffic
}

type traffic struct {
	requests       int
	sent, received int64
}

func (t *timeline) add(e Event) (string, error) {
	var heading, request string
	if day := e.Time.Format("2006-01-02 MST"); day != t.day {
		t.day, heading = day, "Run "+field(e.RunID)+", "+day+"\n"
	}
	if e.Request != 0 {
		request = "#" + strconv.FormatUint(e.Request, 10)
	}
	verb, text := t.describe(clipped(e.Payload))
	return fmt.Sprintf("%s%s %-5s %-8s %s\n", heading, e.Time.Format(time.TimeOnly), request, verb, text), nil
}

func (t *timeline) describe(payload Payload) (verb, text string) {
	switch p := payload.(type) {
	case RunStarted:
		text = "drawbar " + field(p.Mode)
		if len(p.Command) > 0 {
			text += " -- " + joinFields(p.Command, " ")
		}
		return "started", text + pair("workspace", p.Workspace)
	case RunEnded:
		t.ended = true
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
			pair("reason", p.Reason) + answerPairs(p) + quotedPair("message", p.Message)
		if p.Hint != "" {
			text += "\n" + strings.Repeat(" ", textColumn) + "hint: " + plain.Line(p.Hint)
		}
		return p.Outcome.word(), text
	case RequestDone:
		if p.Refused {
			return "refused", callText(p)
		}
		sum := t.hosts[p.Host]
		t.hosts[p.Host] = traffic{sum.requests + 1, sum.sent + p.Sent, sum.received + p.Received}
		return "called", callText(p)
	case ToolCalled:
		return "tool", field(p.Tool) + pair("labels", strings.Join(p.Labels, ","))
	case Tainted:
		return "holds", field(p.Label) + " content from " + field(p.Source)
	case ApprovalRequired:
		return "asked", plain.Quote(p.Title) + quotedPair("operation", p.Operation) + quotedPair("arguments", p.Arguments)
	case Notice:
		return "notice", tag(p.Topic) + " " + plain.Quote(p.Message)
	}
	return string(payload.Kind()), ""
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
	if len(r.Decoys) > 0 {
		text += " credentials=[" + joinFields(r.Decoys, ",") + "]"
	}
	return text + quotedPair("error", r.Error)
}

func (t *timeline) footer() string {
	if t.day == "" {
		return ""
	}
	var b strings.Builder
	if !t.ended {
		b.WriteString("No end is recorded: the run is still going, or was killed.\n")
	}
	if len(t.hosts) == 0 {
		return b.String() + "\nNo request was sent.\n"
	}
	const row = "%8v %8v %8v  %s\n"
	fmt.Fprintf(&b, "\n"+row, "Sent", "Received", "Requests", "Host")
	mostSentFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(t.hosts[b].sent, t.hosts[a].sent), cmp.Compare(a, b))
	}
	for _, host := range slices.SortedFunc(maps.Keys(t.hosts), mostSentFirst) {
		sum := t.hosts[host]
		fmt.Fprintf(&b, row, size(sum.sent), size(sum.received), sum.requests, field(host))
	}
	return b.String()
}
