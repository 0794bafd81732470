package trace

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// withStory returns a store with the sample run as events 1 to 7, and these from 8.
func withStory(t *testing.T) *Store {
	s := open(t, withSample(t))
	for i, payload := range []Payload{
		/* 8 */ Tainted{Label: "outward", Source: "send_email"},
		/* 9 */ ToolCalled{Tool: "send_email", Destinations: []string{"Eve@paste.example"}},
		/* 10 */ ToolCalled{Tool: "ls"},
		/* 11 */ Decision{Outcome: Allow, Cause: CauseNetwork, Host: "paste.example", Answer: "once"},
		/* 12 */ Body{Direction: BodySent, Host: "paste.example"},
		/* 13 */ Body{Direction: BodyReceived, Host: "paste.example"},
		/* 14 */ RequestDone{Host: "a.paste.example:8080", Sent: 5, InputTokens: 7},
		/* 15 */ Decision{Outcome: Deny, Cause: CauseSupplyChain, Host: "[::1]:80"},
		/* 16 */ PackageFetched{Name: "left-pad", Host: "paste.example.org"},
	} {
		s.Record(Event{RunID: "story", Time: sampleStart.Add(time.Hour + time.Duration(i)), Payload: payload})
	}
	return s
}

func TestFiltersAnswerTheirQuestions(t *testing.T) {
	s := withStory(t)
	for _, c := range []struct {
		filter Filter
		want   []int64
	}{
		{Filter{Views: ViewRead}, []int64{2, 3, 16}},
		{Filter{Views: ViewCalled}, []int64{4, 5, 6, 9, 10, 11, 14, 15}},
		{Filter{Views: ViewSent}, []int64{4, 8, 9, 11, 14}},
		{Filter{Views: ViewSent, Bodies: true, RunID: "story"}, []int64{8, 9, 11, 12, 14}},
		{Filter{Views: ViewFlagged | ViewBlocked}, []int64{3, 5, 6, 15}},
		{Filter{Kinds: []Kind{KindBody}}, []int64{12, 13}},
		{Filter{Host: "Paste.example"}, []int64{9, 11}},
		{Filter{Host: "paste.example:443", Logged: true}, []int64{11}},
		{Filter{Host: "*.paste.example"}, []int64{14}},
		{Filter{Host: "kube.example:6443"}, []int64{5, 6}},
		{Filter{Host: "kube.example:644"}, nil},
		{Filter{Host: "[::1]"}, []int64{15}},
		{Filter{Tags: []string{"supply-chain", "prompt-injection"}}, []int64{3, 15}},
		{Filter{Logged: true, RunID: sampleRunID}, []int64{3, 5}},
		{Filter{RunID: sampleRunID, Request: 2}, []int64{5, 6}},
		{Filter{Since: sampleStart.Add(time.Hour + 7)}, []int64{15, 16}},
		{Filter{Since: sampleStart.AddDate(999, 0, 0)}, nil},
		{Filter{Since: sampleStart.AddDate(-999, 0, 0), Limit: 2}, []int64{1, 2}},
		{Filter{After: 4, Before: 7}, []int64{5, 6}},
		{Filter{Before: 15, Last: 2}, []int64{11, 14}},
	} {
		var got []int64
		for e, err := range s.Events(t.Context(), c.filter) {
			must(t, err)
			got = append(got, e.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v picked %v, want %v", c.filter, got, c.want)
		}
		if n, err := s.Count(t.Context(), c.filter); c.filter.Limit == 0 && n != int64(len(c.want)) {
			t.Errorf("%+v counts %d (%v)", c.filter, n, err)
		}
	}
	if first, last, err := s.Bounds(t.Context()); first != 1 || last != 16 {
		t.Errorf("the bounds are %d and %d (%v)", first, last, err)
	}
}

func TestRunsAreListedNewestFirstWithTheirCounts(t *testing.T) {
	s := withStory(t)
	if got := slices.Concat(runIDs(t, s, Page{Limit: 1}), runIDs(t, s, Page{Before: "story"})); !slices.Equal(got, []string{"story", sampleRunID}) {
		t.Errorf("got %q", got)
	}
	run, err := s.Run(t.Context(), "story")
	must(t, err)
	want := Counts{Events: 9, Requests: 1, ToolCalls: 2, Blocked: 1, Approved: 1, Sent: 5, InputTokens: 7}
	if run.Counts != want || run.Outward != "send_email" || run.Private != "" || !run.Ended.IsZero() {
		t.Errorf("got %+v", run)
	}
	if _, err := s.Run(t.Context(), "stor"); !errors.Is(err, ErrNoRun) {
		t.Errorf("got %v", err)
	}
}

func TestFollowYieldsThePastAndThenWhatAnotherStoreAdds(t *testing.T) {
	dir := t.TempDir()
	writing := open(t, dir)
	writing.Record(note("r", "too old"))
	must(t, writing.RecordNow(note("r", "0")))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var got []Event
	for e, err := range open(t, dir).Follow(ctx, Filter{RunID: "r", Logged: true, Last: 1}) {
		must(t, err)
		if got = append(got, e); len(got) == 1 {
			writing.Record(note("other", "x"))
			writing.Record(note("r", "1"))
			writing.Record(note("r", "2"))
		} else if len(got) == 3 {
			stop()
		}
	}
	if !slices.Equal(messages(got), []string{"0", "1", "2"}) {
		t.Errorf("got %q", messages(got))
	}
}

func TestLargeBodiesAreCutAndReadAcrossPages(t *testing.T) {
	s := open(t, t.TempDir())
	for i, size := range []int{MaxBody + 1, 1} {
		s.Record(Event{Payload: Body{Direction: strconv.Itoa(i), Text: "x" + strings.Repeat("é", size/2)}})
	}
	got := read(t, s, Filter{Bodies: true})
	if first := got[0].Payload.(Body); len(got) != 2 || !first.Cut || len(first.Text) != MaxBody-1 || !reflect.DeepEqual(got[1].Payload, Body{Direction: "1", Text: "x"}) {
		t.Errorf("got %d bodies, the first of %d bytes", len(got), len(first.Text))
	}
}

func TestADateThatJSONCannotHoldLosesOnlyItself(t *testing.T) {
	must(t, open(t, t.TempDir()).RecordNow(Event{Payload: PackageFetched{Published: time.Unix(1<<40, 0)}}))
}
