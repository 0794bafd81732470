package metrics

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"drawbar/internal/export"
)

const (
	readStatusWithin = 5 * time.Second
	maxScrapes       = 4 // at once
)

// Sources are asked at each scrape.
type Sources struct {
	Waiting func() int                                   // prompts
	Record  func() error                                 // why the record is not whole
	Export  func(context.Context) (export.Status, error) // nil if export is off
}

// Serve answers GET /metrics until the listener fails or is closed.
func (m *Metrics) Serve(listener net.Listener, sources Sources) error {
	if err := m.registry.Register(sources); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes}))
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute}
	return server.Serve(listener)
}

// Describe implements [prometheus.Collector]. It describes nothing, since what there is depends on the moment.
func (Sources) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (s Sources) Collect(out chan<- prometheus.Metric) {
	report := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), kind, value)
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	report(gauge, "drawbar_prompts_waiting", "Prompts that wait for a person.", float64(s.Waiting()))
	report(gauge, "drawbar_record_failing", "1 while the record cannot be written, and for good once an event is lost.", oneIf(s.Record() != nil))
	if s.Export == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), readStatusWithin)
	defer cancel()
	status, err := s.Export(ctx)
	report(gauge, "drawbar_export_failing", "1 if the latest try to export failed.", oneIf(err != nil || status.Failure != ""))
	if err == nil {
		report(gauge, "drawbar_export_backlog_events", "Events that wait to be exported.", float64(status.Backlog))
		report(counter, "drawbar_export_sent_events_total", "Events that the collector has accepted.", float64(status.Sent))
		report(counter, "drawbar_export_lost_events_total", "Events that the collector will never get, at most.", float64(status.Lost))
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
