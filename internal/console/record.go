package console

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"drawbar/internal/consent"
	"drawbar/internal/plain"
	"drawbar/internal/trace"
)

const (
	runsPerPage   = 50
	eventsPerPage = 100
	maxBodyShown  = 200_000 // characters
)

type listedRun struct {
	trace.Run
	Live bool `json:"live"`
}

// runs lists every live run on its first page, however long ago it started.
func (c *Console) runs(r *http.Request) (any, error) {
	ctx, before := r.Context(), r.URL.Query().Get("before")
	live, unknown := consent.Live(ctx, c.StateDir)
	page, err := c.Record.Runs(ctx, trace.Page{Before: before, Limit: runsPerPage + 1})
	if err != nil {
		return nil, err
	}
	next, all := "", []listedRun{}
	if len(page) > runsPerPage {
		page, next = page[:runsPerPage], page[runsPerPage-1].ID
	}
	for _, id := range slices.Backward(live) {
		if run, err := c.Record.Run(ctx, id); err == nil && before == "" { // one that has just begun is not on record yet
			all = append(all, listedRun{run, true})
		}
	}
	for _, run := range page {
		if !slices.Contains(live, run.ID) {
			all = append(all, listedRun{run, false})
		}
	}
	return map[string]any{"runs": all, "next": next, "problem": problem(unknown)}, nil
}

func (c *Console) run(r *http.Request) (any, error) {
	live, unknown := consent.Live(r.Context(), c.StateDir) // first: a run that is not live has recorded all that it will
	run, err := c.Record.Run(r.Context(), r.PathValue("id"))
	if errors.Is(err, trace.ErrNoRun) {
		return nil, statusError{http.StatusNotFound, err}
	} else if err != nil {
		return nil, err
	}
	story, err := c.stories.tell(r.Context(), run.ID)
	return map[string]any{"run": listedRun{run, slices.Contains(live, run.ID)}, "story": story, "problem": problem(err, unknown)}, nil
}

// events returns a page of events, oldest first. It is the earliest that match if "after" is given,
// even as 0, and otherwise the latest.
func (c *Console) events(r *http.Request) (any, error) {
	filter, err := filterOf(r.URL.Query())
	if err != nil {
		return nil, err
	}
	if name := strings.TrimSpace(filter.RunID); name != "" {
		if filter.RunID, err = c.Record.FindRun(r.Context(), name); err != nil {
			return nil, statusError{http.StatusNotFound, err}
		}
	}
	type entry struct {
		Event trace.Event `json:"event"`
		Tag   string      `json:"tag,omitempty"`
	}
	entries := []entry{}
	var damage error
	for e, err := range c.Record.Events(r.Context(), filter) {
		if damage = err; err != nil {
			break
		}
		if body, ok := e.Payload.(trace.Body); ok {
			shown := plain.Clip(body.Text, maxBodyShown)
			body.Text, body.Cut = shown, body.Cut || shown != body.Text
			e.Payload = body
		}
		entries = append(entries, entry{e, trace.Tag(e.Payload)})
	}
	return map[string]any{"entries": entries, "more": len(entries) == eventsPerPage, "problem": problem(damage)}, nil
}

var views = map[string]trace.View{
	"": 0, "read": trace.ViewRead, "called": trace.ViewCalled, "sent": trace.ViewSent, "flagged": trace.ViewFlagged, "blocked": trace.ViewBlocked,
}

func filterOf(query url.Values) (trace.Filter, error) {
	var failure error
	number := func(name string) int64 {
		n, err := strconv.ParseUint(query.Get(name), 10, 63)
		if err != nil && query.Get(name) != "" {
			failure = badRequest("%s must be a whole number, not %q", name, query.Get(name))
		}
		return int64(n)
	}
	f := trace.Filter{
		RunID: query.Get("run"), Request: uint64(number("request")), Host: strings.TrimSpace(query.Get("host")),
		Logged: query.Has("log"), Tags: query["tag"], After: number("after"), Before: number("before"),
	}
	if query.Has("after") {
		f.Limit = eventsPerPage
	} else {
		f.Last = eventsPerPage
	}
	if query.Has("bodies") {
		if f.Kinds = []trace.Kind{trace.KindBody}; f.RunID == "" || f.Request == 0 {
			return f, badRequest("bodies are given for one request of one run")
		}
	}
	if hours := number("hours"); hours > 0 {
		f.Since = time.Now().Add(-time.Duration(min(hours, 1e6)) * time.Hour)
	}
	var known bool
	if f.Views, known = views[query.Get("view")]; !known {
		return f, badRequest("there is no view %q", query.Get("view"))
	}
	return f, failure
}
