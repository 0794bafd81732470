package trace

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const (
	ownTag         = "drawbar"
	injectionTopic = "prompt-injection"
	injectionTag   = "[" + injectionTopic + "]"
)

// Tag returns the tag of the event's line in the security log, without brackets, or "" for a routine event.
func Tag(payload Payload) string {
	switch p := payload.(type) {
	case Finding:
		return injectionTopic
	case Notice:
		return cmp.Or(p.Topic, ownTag)
	case Decision:
		switch {
		case p.routine():
			return ""
		case p.Cause == CauseDetection:
			return injectionTopic
		case p.Cause == CauseSupplyChain:
			return "supply-chain"
		}
		return cmp.Or(string(p.Cause), ownTag)
	}
	return ""
}

// LogLine returns the event's line in the security log, or false for a routine event.
func LogLine(e Event) (string, bool) {
	if e.Payload == nil {
		return "", false
	}
	payload := clipped(e.Payload)
	if Tag(payload) == "" {
		return "", false
	}
	switch p := payload.(type) {
	case Finding:
		return findingLine(p), true
	case Decision:
		return decisionLine(p), true
	case Notice:
		return tag(p.Topic) + " notice: " + plain.Quote(p.Message), true
	}
	return "", false
}

// WriteLog writes the security log: each [LogLine] after its time and run id.
func WriteLog(w io.Writer, events iter.Seq2[Event, error]) error {
	return writeEach(w, events, func(e Event) (string, error) {
		line, ok := LogLine(e)
		if !ok {
			return "", nil
		}
		return e.Time.Format(time.RFC3339) + " " + field(e.RunID) + " " + line + "\n", nil
	})
}

// routine reports whether d let a read pass, unasked and fully inspected.
func (d Decision) routine() bool {
	return d.Outcome == Allow && !d.prompted() && d.Cause != CauseUnreadable &&
		(d.Effect == "" || d.Effect == flow.Read.String())
}

func (d Decision) prompted() bool { return d.Asked || d.Answer != flow.NoAnswer }

func tag[T ~string](name T) string { return "[" + field(cmp.Or(name, ownTag)) + "]" }

func findingLine(f Finding) string {
	verdict := "review"
	if f.Flagged {
		verdict = "FLAG"
	}
	origin := "source=" + field(f.Source) + " signals=" + signalList(f.Signals)
	decoded := quotedPair("decoded", plain.Clip(f.Decoded, previewLength))
	switch f.Surface {
	case flow.ToolResult:
		return fmt.Sprintf("%s source %s score=%.3f toolUse=%s preview=%s %s%s", injectionTag, verdict,
			f.Score, field(cmp.Or(f.Call, "-")), plain.Quote(plain.Clip(f.Preview, previewLength)), origin, decoded)
	case flow.Rules:
		return injectionTag + " rules " + verdict + " " + origin + decoded
	}
	// Like a rules file, the other surfaces are text that the model is meant to obey.
	return injectionTag + " rules " + verdict + " " + origin + pair("surface", f.Surface) + decoded
}

func signalList(signals []Signal) string {
	names := make([]string, len(signals))
	for i, s := range signals {
		names[i] = field(s.Name) + "(" + field(s.Severity) + ")"
	}
	return "[" + strings.Join(names, ",") + "]"
}

func decisionLine(d Decision) string {
	if d.Cause == CauseDetection && d.Source != "" {
		return fmt.Sprintf("%s %s: rogue instructions in %s → %s%s",
			injectionTag, d.Outcome.word(), field(d.Source), field(d.Host), answerPairs(d)+d.personPairs())
	}
	return tag(Tag(d)) + " " + d.Outcome.word() + ": " + d.subject() + pair("service", d.Service) + pair("effect", d.Effect) +
		pair("source", d.Source) + pair("reason", d.Reason) + answerPairs(d) + quotedPair("message", d.Message) + d.personPairs()
}

// subject returns "OPERATION → HOST", or as much of it as is known.
func (d Decision) subject() string {
	if d.Operation == "" {
		return field(d.Host)
	}
	if d.Host == "" {
		return plain.Quote(d.Operation)
	}
	return plain.Quote(d.Operation) + " → " + field(d.Host)
}

func answerPairs(d Decision) string {
	if !d.prompted() {
		return ""
	}
	return pair("answer", cmp.Or(d.Answer, "none"))
}

func (o Outcome) word() string {
	switch o {
	case Allow:
		return "allowed"
	case Withhold:
		return "withheld"
	default:
		return "blocked"
	}
}
