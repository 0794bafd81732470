package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"drawbar/internal/plain"
)

const (
	summaryItems = 3   // of each sort
	summaryWidth = 100 // characters of a source or an operation
	summaryHosts = 1000
)

// A Summary is the few lines that end a run. Its memory is bounded, its zero
// value is ready, and it is safe for concurrent use.
type Summary struct {
	mu                      sync.Mutex
	runID, hint             string
	requests, spans, review int
	hosts                   map[string]struct{}

	flagged, withheld, blocked, approved, notices tally
}

// Add counts an event.
func (s *Summary) Add(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runID = e.RunID
	switch p := clipped(e.Payload).(type) {
	case RequestDone:
		s.requests++
		if s.hosts == nil {
			s.hosts = map[string]struct{}{}
		}
		if len(s.hosts) < summaryHosts {
			s.hosts[p.Host] = struct{}{}
		}
	case SpanRead:
		s.spans++
	case Finding:
		if p.Flagged {
			s.flagged.add(short(p.Source))
		} else {
			s.review++
		}
	case Decision:
		s.addDecision(p)
	case Notice:
		s.notices.add(plain.Line(p.Message))
	}
}

func (s *Summary) addDecision(d Decision) {
	if d.Outcome == Allow && !d.prompted() {
		return
	}
	subject := short(d.Host)
	if what := cmp.Or(d.Source, d.Operation); d.Host == "" {
		subject = short(what)
	} else if what != "" {
		subject = short(what) + " → " + subject
	}
	switch d.Outcome {
	case Allow:
		s.approved.add(subject)
	case Withhold:
		s.withheld.add(subject)
	default:
		s.blocked.add(subject + " (" + short(cmp.Or(d.Reason, string(d.Cause))) + ")")
		s.hint = cmp.Or(s.hint, d.Hint)
	}
}

func short(text string) string { return field(clip(text, summaryWidth)) }

// String returns the lines, each ending in a newline. A quiet run has one.
func (s *Summary) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	hosts := plain.Count(len(s.hosts), "host")
	if len(s.hosts) == summaryHosts {
		hosts += " or more"
	}
	found := strconv.Itoa(s.flagged.total) + " flagged"
	if s.review > 0 {
		found += ", " + strconv.Itoa(s.review) + " for review"
	}
	details := s.flagged.lines("flagged") + s.withheld.lines("withheld") + s.blocked.lines("blocked") +
		s.approved.lines("approved") + s.notices.lines("notice")
	if s.hint != "" {
		details += "hint: " + plain.Line(s.hint) + "\n"
	}
	if s.runID != "" && (details != "" || s.review > 0) {
		details += "hint: for the whole run, see: drawbar trace " + short(s.runID) + "\n"
	}
	return fmt.Sprintf("drawbar: %s to %s; %s read, %s\n%s", plain.Count(s.requests, "request"), hosts, plain.Count(s.spans, "span"), found, details)
}

// A tally keeps the first few different items, and counts all.
type tally struct {
	items  []string
	counts [summaryItems]int
	total  int
}

func (t *tally) add(item string) {
	t.total++
	if len(t.items) < summaryItems && !slices.Contains(t.items, item) {
		t.items = append(t.items, item)
	}
	if i := slices.Index(t.items, item); i >= 0 {
		t.counts[i]++
	}
}

func (t *tally) lines(label string) string {
	var b strings.Builder
	rest := t.total
	for i, item := range t.items {
		if t.counts[i] > 1 {
			item += ", " + plain.Count(t.counts[i], "time")
		}
		fmt.Fprintf(&b, "  %-9s %s\n", label+":", item)
		rest -= t.counts[i]
	}
	if rest > 0 {
		fmt.Fprintf(&b, "  %-9s and %d more\n", label+":", rest)
	}
	return b.String()
}
