// Package metrics counts a run's events for Prometheus. Every label value comes from a list in
// the code, so no traffic can add series without bound, and none shows a host or any text.
package metrics

import (
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

var (
	causes   = []string{"guardrail", "network", "detection", "tool", "flow", "credential", "unreadable", "supply_chain"}
	outcomes = []string{string(trace.Allow), string(trace.Deny), string(trace.Withhold)}
	surfaces = []string{string(flow.ToolResult), string(flow.Rules), string(flow.ToolDescription), string(flow.Instructions)}
	// A request may be a quick read, or a model's turn of minutes.
	seconds = []float64{0.01, 0.05, 0.25, 1, 5, 15, 60, 300}
)

// Metrics are one process's figures. They are safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	services []string

	requests, bytes, tokens, decisions, findings *prometheus.CounterVec
	spans, toolCalls                             prometheus.Counter
	duration                                     *prometheus.HistogramVec
}

// New takes the names of the guarded services.
func New(version string, services []string) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), services: slices.Concat(services, []string{"judge", "quarantine"})}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(m.registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.requests = counters("drawbar_requests_total", "Requests that have ended.", "service", "result")
	m.bytes = counters("drawbar_body_bytes_total", "Bytes of bodies, to and from servers.", "service", "direction")
	m.tokens = counters("drawbar_model_tokens_total", "Tokens, as the providers count them.", "service", "direction")
	m.decisions = counters("drawbar_decisions_total", "Refusals, approvals, allowed writes and withheld spans.", "cause", "outcome")
	m.findings = counters("drawbar_findings_total", "Spans that raised a signal.", "surface", "level")
	m.spans = counters("drawbar_spans_read_total", "Spans that went to a model.").WithLabelValues()
	m.toolCalls = counters("drawbar_tool_calls_total", "Tool calls that were let through.").WithLabelValues()
	m.duration = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "drawbar_request_duration_seconds", Help: "From a request's start to its reply's end, with any wait for a person.", Buckets: seconds,
	}, []string{"service"})
	factory.NewGauge(prometheus.GaugeOpts{
		Name: "drawbar_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)

	// increase() misses the first event of a series that did not exist before it, and these are what alerts watch.
	for _, cause := range causes {
		for _, outcome := range outcomes {
			m.decisions.WithLabelValues(cause, outcome)
		}
	}
	for _, surface := range surfaces {
		m.findings.WithLabelValues(surface, "flagged")
		m.findings.WithLabelValues(surface, "review")
	}
	return m
}

// Add counts an event.
func (m *Metrics) Add(event trace.Event) {
	switch p := event.Payload.(type) {
	case trace.RequestDone:
		m.addRequest(p)
	case trace.Decision:
		m.decisions.WithLabelValues(oneOf(causes, string(p.Cause)), oneOf(outcomes, string(p.Outcome))).Inc()
	case trace.Finding:
		level := "review"
		if p.Flagged {
			level = "flagged"
		}
		m.findings.WithLabelValues(oneOf(surfaces, string(p.Surface)), level).Inc()
	case trace.SpanRead:
		m.spans.Inc()
	case trace.ToolCalled:
		m.toolCalls.Inc()
	}
}

func (m *Metrics) addRequest(done trace.RequestDone) {
	service := oneOf(m.services, done.Service)
	if done.ModelAPI != "" {
		service = "model"
	}
	m.requests.WithLabelValues(service, resultOf(done)).Inc()
	if done.Duration > 0 { // a connection that was turned away has none
		m.duration.WithLabelValues(service).Observe(done.Duration.Seconds())
	}
	add(m.bytes, done.Sent, service, "sent")
	add(m.bytes, done.Received, service, "received")
	add(m.tokens, int64(done.InputTokens), service, "input")
	add(m.tokens, int64(done.OutputTokens), service, "output")
}

// add ignores a count below 0, which a server could report, and on which a counter panics.
func add(counters *prometheus.CounterVec, n int64, labels ...string) {
	if n > 0 {
		counters.WithLabelValues(labels...).Add(float64(n))
	}
}

func resultOf(done trace.RequestDone) string {
	switch {
	case done.Refused:
		return "refused"
	case done.Stopped:
		return "stopped"
	case done.Error != "" || done.Status < 100 || done.Status > 599:
		return "failed"
	}
	return strconv.Itoa(done.Status/100) + "xx"
}

func oneOf(known []string, value string) string {
	if slices.Contains(known, value) {
		return value
	}
	return "other"
}
