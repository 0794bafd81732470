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
)

// WriteTrace writes one run's events for a person: what it read and called,
// in order, and then how much it sent to each host.
func WriteTrace(w io.Writer, events iter.Seq2[Event, error]) error {
	return (&timeline{whole: true}).write(w, events)
}

// WriteExcerpt is [WriteTrace] for the events that a filter picked, from one run or several.
func WriteExcerpt(w io.Writer, events iter.Seq2[Event, error]) error {
	return new(timeline).write(w, events)
}

func (t *timeline) write(w io.Writer, events iter.Seq2[Event, error]) error {
	t.hosts = map[string]traffic{}
	if err := writeEach(w, events, t.add); err != nil {
		return err
	}
	_, err := io.WriteString(w, t.footer())
	return err
}

type timeline struct {
	whole               bool // it is given all of one run
	heading             string
	tokensIn, tokensOut int
	ended               bool
	hosts               map[string]traffic
}

type traffic struct {
	requests       int
	sent, received int64
}

func (t *timeline) add(e Event) (string, error) {
	var heading, request string
	if next := "Run " + field(e.RunID) + e.Time.Format(", 2006-01-02 MST\n"); next != t.heading {
		t.heading, heading = next, next
	}
	if e.Request != 0 {
		request = "#" + strconv.FormatUint(e.Request, 10)
	}
	t.count(e.Payload)
	verb, text := describe(clipped(e.Payload))
	return fmt.Sprintf("%s%s %-5s %-8s %s\n", heading, e.Time.Format(time.TimeOnly), request, verb, text), nil
}

func (t *timeline) count(payload Payload) {
	switch p := payload.(type) {
	case RunEnded:
		t.ended = true
	case RequestDone:
		if !p.Refused {
			sum := t.hosts[p.Host]
			t.hosts[p.Host] = traffic{sum.requests + 1, sum.sent + p.Sent, sum.received + p.Received}
			t.tokensIn, t.tokensOut = t.tokensIn+p.InputTokens, t.tokensOut+p.OutputTokens
		}
	}
}

func (t *timeline) footer() string {
	switch {
	case t.heading == "" && !t.whole:
		return "No event matches.\n"
	case t.heading == "", len(t.hosts) == 0 && !t.whole:
		return ""
	}
	var b strings.Builder
	if t.whole && !t.ended {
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
	if t.tokensIn+t.tokensOut > 0 {
		fmt.Fprintf(&b, "Tokens: %d in, %d out\n", t.tokensIn, t.tokensOut)
	}
	return b.String()
}
