package console

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"drawbar/internal/trace"
)

func TestRunsComeInPagesWithTheLiveOnesFirst(t *testing.T) {
	d := newDesk(t)
	for i := range runsPerPage + 2 {
		d.Record.Record(trace.Event{RunID: "r" + strconv.Itoa(i), Payload: trace.RunStarted{}})
	}
	d.liveRun("r0")
	first := d.get("runs")
	d.want(first, "[runs.#,runs.0.run_id,runs.0.live,runs.1.run_id,runs.1.live]", `[51,"r0",true,"r51",false]`)
	d.want(d.get("runs?before="+first.Get("next").Str), "[runs.#.run_id,next]", `[["r1"],""]`)
}

func TestEventsArePagedBothWaysAndFiltered(t *testing.T) {
	d := newDesk(t)
	for i := range 250 {
		d.record(uint64(i+1), trace.RequestDone{Host: fmt.Sprintf("h%d.example", i%2)})
	}
	d.record(251, trace.Decision{Outcome: trace.Deny, Cause: trace.CauseNetwork}, trace.Body{Direction: trace.BodySent, Text: strings.Repeat("x", maxBodyShown+1)})
	for query, want := range map[string]string{
		"after=0":                   "[100,1,true]",
		"after=200":                 "[51,201,false]",
		"before=0":                  "[100,152,true]",
		"before=52":                 "[51,1,false]",
		"after=200&host=h1.example": "[25,202,false]",
		"run=7f3a9c&view=blocked":   "[1,251,false]",
		"log=1&tag=network":         "[1,251,false]",
		"log=1&tag=flow":            "[0,false]",
		"request=7&hours=1":         "[1,7,false]",
	} {
		d.want(d.get("events?"+query), "[entries.#,entries.0.event.id,more]", want)
	}
	d.want(d.get("events?bodies=1&request=251&run="+runID), "entries.#.event.cut", "[true]")
	for query, want := range map[string]int{"after=-1": 400, "request=x": 400, "view=all": 400, "bodies=1": 400, "run=none": 404} {
		if status, _, content := d.send(http.MethodGet, "/api/events?"+query, ""); status != want {
			t.Errorf("%s: got %d %s", query, status, content)
		}
	}
}

func TestAStoryAnswersTheThreeQuestionsAndCountsEachEventOnce(t *testing.T) {
	d := newDesk(t)
	d.record(1, trace.SpanRead{Source: "issue", Size: 10}, trace.Finding{Source: "issue", Flagged: true}, trace.ToolCalled{Tool: "send"},
		trace.ToolCalled{Tool: "Bash", Subject: "ls"}, trace.ToolCalled{Tool: "Bash", Subject: "make"}, trace.ToolCalled{Tool: "Bash", Subject: "ls"},
		trace.RequestDone{Host: "model.example", ModelAPI: "anthropic", Sent: 100, Decoys: []string{"KEY"}})
	d.get("runs/" + runID)
	d.record(2, trace.Decision{Outcome: trace.Deny, Operation: "call to send", Call: "c2", Host: "model.example"},
		trace.RequestDone{Host: "model.example", Sent: 50, Decoys: []string{"KEY"}})
	d.record(3, trace.Decision{Outcome: trace.Allow, Operation: "push", Effect: "write", Host: "git.example"})
	d.record(4, trace.RequestDone{Host: "evil.example", Refused: true})

	story := d.get("runs/" + runID).Get("story")
	d.want(story, "read.rows.#.[source,size,flagged]", `[["issue",10,true]]`)
	d.want(story, "called.rows.#.[name,subject,passed,blocked]", `[["send",1,1],["Bash","ls",2,0],["Bash","make",1,0],["push",1,0]]`)
	d.want(story, "sent.rows.#.[host,requests,refused,bytes_sent,credentials]", `[["model.example",2,0,150,["KEY"]],["git.example",0,0,0],["evil.example",0,1,0]]`)
}

func TestAStoryCountsAnActOnceAndKeepsAWriteThatAKillCutOff(t *testing.T) {
	d := newDesk(t)
	decided := func(outcome trace.Outcome, cause trace.Cause, operation, host string) trace.Decision {
		return trace.Decision{Outcome: outcome, Cause: cause, Operation: operation, Host: host}
	}
	for request := range uint64(2) {
		d.record(request+1, decided(trace.Deny, "guardrail", "push", "git.example"), decided(trace.Deny, "flow", "push", "git.example"),
			trace.RequestDone{Host: "git.example", Refused: true})
	}
	d.record(3, decided(trace.Allow, "network", "GET /", "docs.example"), trace.RequestDone{Host: "docs.example"})
	d.record(4, decided(trace.Allow, "network", "POST /new", "paste.example"), decided(trace.Allow, "flow", "POST /new", "paste.example"))

	story := d.get("runs/" + runID).Get("story")
	d.want(story, "called.rows.#.[name,passed,blocked]", `[["push",0,2],["POST /new",1,0]]`)
	d.want(story, "sent.rows.#.[host,requests,unended]", `[["git.example",0,0],["docs.example",1,0],["paste.example",0,1]]`)
}

func TestASourceThatIsBothUntrustedAndPrivateIsDrawnAsBoth(t *testing.T) {
	d := newDesk(t)
	d.record(1, trace.Tainted{Label: "untrusted", Source: "inbox"}, trace.Tainted{Label: "private", Source: "inbox"}, trace.Tainted{Label: "outward", Source: "push"})
	d.want(d.get("runs/"+runID), "story.sources.rows.#.[name,since,private]", `[["inbox",1,true]]`)
}

func TestTheTrailTiesAnActToASourceOnlyByARecordedLead(t *testing.T) {
	d := newDesk(t)
	write := trace.Decision{Outcome: trace.Allow, Cause: trace.CauseGuardrail, Operation: "push", Effect: "write"}
	lead := trace.Lead{Role: "destination", Call: "c1", Value: "eve@evil.example", Source: "issue", Labels: []string{"untrusted"}}
	d.record(1, write) // before anything untrusted
	d.record(2, trace.Finding{Source: "page", Flagged: true}, trace.Finding{Source: "doubt"}, trace.Decision{Outcome: trace.Withhold, Cause: trace.CauseDetection})
	d.record(3, lead, lead, trace.Decision{Outcome: trace.Deny, Call: "c1", Operation: "call to send", DeniedBy: "ann"},
		trace.ToolCalled{Tool: "post", Call: "c2", Labels: []string{"outward"}}, trace.ToolCalled{Tool: "Read", Call: "c3"}, trace.RequestDone{Host: "model.example"})
	d.record(4, write, trace.RequestDone{Refused: true})
	d.record(5, trace.Lead{Role: "data", Source: ".env", Labels: []string{"private"}}, trace.RequestDone{Method: "GET", Path: "/x"})

	story := d.get("runs/" + runID).Get("story")
	d.want(story, "sources.rows.#.[name,since,private]", `[["page",2],["issue",5],[".env",true]]`)
	d.want(story, "acts.rows.#.[operation,outcome,by,leads.#.source]",
		`[["call to send","deny","ann",["issue"]],["call to post","allow"],["push","deny"],["GET /x","allow",[".env"]]]`)
}

func TestAFloodOfSourcesNeitherGrowsTheStoryNorHidesAFlaggedOne(t *testing.T) {
	d := newDesk(t)
	for i := range eventsPerTelling + 5 {
		d.record(1, trace.SpanRead{Source: strconv.Itoa(i)})
	}
	d.record(1, trace.Finding{Source: "last", Flagged: true})
	d.want(d.get("runs/"+runID), "story.whole", "false")
	d.want(d.get("runs/"+runID).Get("story"), "[whole,read.rows.#,read.left_out,read.rows.#(flagged==true).source]", `[true,301,3705,"last"]`)
}
