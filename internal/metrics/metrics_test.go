package metrics

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"drawbar/internal/export"
	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

var idle = Sources{Waiting: func() int { return 0 }, Record: func() error { return nil }}

// scrape returns the page, once Prometheus's own parser and linter have passed it.
func scrape(t *testing.T, sources Sources, payloads ...trace.Payload) string {
	t.Helper()
	m := New("v1", []string{"github"})
	for _, payload := range payloads {
		m.Add(trace.Event{Payload: payload})
	}
	listener := fakenet.Listen(t)
	go func() { _ = m.Serve(listener, sources) }()
	defer listener.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+listener.Addr().String()+"/metrics", nil)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	page, _ := io.ReadAll(reply.Body)
	if problems, err := promlint.New(strings.NewReader(string(page))).Lint(); err != nil || problems != nil || reply.StatusCode != http.StatusOK {
		t.Fatalf("%s: %v %v", reply.Status, problems, err)
	}
	return string(page)
}

func wantLines(t *testing.T, page, lines string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		if !strings.Contains(page, "\n"+strings.TrimSpace(line)+"\n") {
			t.Errorf("no line %s", line)
		}
	}
}

func TestEventsAreCounted(t *testing.T) {
	page := scrape(t, idle,
		trace.RequestDone{ModelAPI: "anthropic", Status: 200, Sent: 900, Received: 70, InputTokens: 30, OutputTokens: 4, Duration: 2 * time.Second},
		trace.RequestDone{ModelAPI: "openai", Status: 200, Stopped: true, InputTokens: -5, OutputTokens: 1},
		trace.RequestDone{Service: "github", Status: 403, Refused: true}, trace.RequestDone{Status: 502, Error: "no route"},
		trace.Decision{Cause: trace.CauseGuardrail, Outcome: trace.Deny},
		trace.Finding{Surface: flow.Rules, Flagged: true}, trace.SpanRead{}, trace.ToolCalled{},
	)
	wantLines(t, page, `
		drawbar_requests_total{result="2xx",service="model"} 1
		drawbar_requests_total{result="stopped",service="model"} 1
		drawbar_requests_total{result="refused",service="github"} 1
		drawbar_requests_total{result="failed",service="other"} 1
		drawbar_body_bytes_total{direction="sent",service="model"} 900
		drawbar_body_bytes_total{direction="received",service="model"} 70
		drawbar_model_tokens_total{direction="input",service="model"} 30
		drawbar_model_tokens_total{direction="output",service="model"} 5
		drawbar_request_duration_seconds_bucket{service="model",le="1"} 0
		drawbar_request_duration_seconds_bucket{service="model",le="5"} 1
		drawbar_decisions_total{cause="guardrail",outcome="deny"} 1
		drawbar_decisions_total{cause="credential",outcome="deny"} 0
		drawbar_findings_total{level="flagged",surface="rules"} 1
		drawbar_spans_read_total 1
		drawbar_tool_calls_total 1
		drawbar_record_failing 0
		# TYPE go_goroutines gauge`)
	if strings.Contains(page, "drawbar_export") {
		t.Error("export is off, but has figures")
	}
}

func TestAScrapeShowsHowThingsStand(t *testing.T) {
	wantLines(t, scrape(t, Sources{
		Waiting: func() int { return 2 }, Record: func() error { return errors.New("disk full") },
		Export: func(context.Context) (export.Status, error) {
			return export.Status{Backlog: 40, History: export.History{Sent: 7, Lost: 3, Failure: "503"}}, nil
		},
	}), `
		drawbar_prompts_waiting 2
		drawbar_record_failing 1
		drawbar_export_failing 1
		drawbar_export_backlog_events 40
		drawbar_export_sent_events_total 7
		drawbar_export_lost_events_total 3`)
}

func TestTrafficAddsNoLabelValue(t *testing.T) {
	var payloads []trace.Payload
	for i := range 2000 {
		text := fmt.Sprint("outside-text-", i)
		payloads = append(payloads,
			trace.RequestDone{Method: text, Host: text, Service: text, Status: i, Reason: text, Sent: 1},
			trace.RequestDone{ModelAPI: text, Status: i, Duration: 1},
			trace.Decision{Cause: trace.Cause(text), Outcome: trace.Outcome(text), Reason: text}, trace.Finding{Surface: flow.Surface(text)})
	}
	page := scrape(t, idle, payloads...)
	if series := strings.Count(page, "\ndrawbar_"); series > 80 || strings.Contains(page, "outside-text") {
		t.Errorf("%d series:\n%s", series, page)
	}
}
