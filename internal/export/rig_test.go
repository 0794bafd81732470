package export

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	logs "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	"google.golang.org/protobuf/proto"

	"drawbar/internal/trace"
)

// A received is one log record, with its resource's attributes and its "body" among its own.
type received map[string]any

// A rig is a record, a queue, and a stand-in for a collector.
type rig struct {
	testing.TB
	dir    string
	store  *trace.Store
	queue  Queue
	server *httptest.Server

	mu       sync.Mutex
	refuse   func(w http.ResponseWriter, batch []received) bool // may answer in place of the stand-in
	private  Privacy
	accepted []received
	requests []*http.Request
	told     []string
}

func newRig(t testing.TB) *rig {
	r := &rig{TB: t, dir: t.TempDir()}
	r.queue, r.server = QueueIn(r.dir, ""), httptest.NewServer(r)
	t.Cleanup(r.server.Close)
	r.open()
	return r
}

func (r *rig) open() {
	store, err := trace.Open(r.dir)
	r.must(err)
	r.store = store
	r.Cleanup(func() { _ = store.Close() })
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var message logs.ExportLogsServiceRequest
	unzipped, err := gzip.NewReader(request.Body)
	if err == nil {
		body, _ := io.ReadAll(unzipped)
		err = proto.Unmarshal(body, &message)
	}
	if err != nil {
		r.Errorf("%s %s: %v", request.Method, request.URL, err)
	}
	var batch []received
	for _, resource := range message.GetResourceLogs() {
		for _, record := range resource.GetScopeLogs()[0].GetLogRecords() {
			got := received{"name": record.GetEventName(), "body": record.GetBody().GetStringValue(), "severity": record.GetSeverityText()}
			for _, kv := range slices.Concat(resource.GetResource().GetAttributes(), record.GetAttributes()) {
				got[kv.GetKey()] = valueOf(kv.GetValue())
			}
			batch = append(batch, got)
		}
	}
	var refuse func(http.ResponseWriter, []received) bool
	r.locked(func() { r.requests, refuse = append(r.requests, request), r.refuse })
	if refuse == nil || !refuse(w, batch) {
		r.locked(func() { r.accepted = append(r.accepted, batch...) })
	}
}

func valueOf(value *common.AnyValue) any {
	switch v := value.GetValue().(type) {
	case *common.AnyValue_IntValue:
		return int(v.IntValue)
	case *common.AnyValue_DoubleValue:
		return v.DoubleValue
	case *common.AnyValue_BoolValue:
		return v.BoolValue
	case *common.AnyValue_ArrayValue:
		var items []any
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, valueOf(item))
		}
		return items
	}
	return value.GetStringValue()
}

func (r *rig) answer(refuse func(http.ResponseWriter, []received) bool) {
	r.locked(func() { r.refuse = refuse })
}

func always(status int) func(http.ResponseWriter, []received) bool {
	return func(w http.ResponseWriter, _ []received) bool { w.WriteHeader(status); return true }
}

func (r *rig) isPrivate(place Place) (private bool, err error) {
	r.locked(func() {
		if r.private != nil {
			private, err = r.private(place)
		}
	})
	return private, err
}

// exporter stands for a new process.
func (r *rig) exporter() *Exporter {
	endpoint, _ := url.Parse(r.server.URL)
	return New(Options{
		Queue: r.queue, Store: r.store, Private: r.isPrivate,
		Tell: func(message string) { r.locked(func() { r.told = append(r.told, message) }) },
		Collector: Collector{
			Endpoint: endpoint, Transport: r.server.Client().Transport, Version: "v1", Host: "laptop", User: "ana",
			Headers: func() (http.Header, error) { return ParseHeaders("Authorization=Bearer%20made-up-key") },
		},
	})
}

func (r *rig) flush() error { return r.exporter().Flush(context.Background()) }

// begin queues a run in the workspace "/" + runID, with no sender of its own.
func (r *rig) begin(runID string) (end func()) {
	_, last, err := r.store.Bounds(context.Background())
	r.must(err)
	end, err = r.queue.add(runID, ticket{Place: Place{Workspace: "/" + runID}, After: last})
	r.must(err)
	r.Cleanup(end)
	return end
}

func (r *rig) record(runID string, request uint64, payloads ...trace.Payload) {
	for _, payload := range payloads {
		r.store.Record(trace.Event{RunID: runID, Request: request, Payload: payload})
	}
	_, _, err := r.store.Bounds(context.Background()) // writes them
	r.must(err)
}

// note records notices, numbered from first to last, and returns their messages.
func (r *rig) note(runID string, first, last int) (messages []string) {
	var notices []trace.Payload
	for n := first; n <= last; n++ {
		messages, notices = append(messages, strconv.Itoa(n)), append(notices, trace.Notice{Message: strconv.Itoa(n)})
	}
	r.record(runID, 0, notices...)
	return messages
}

func (r *rig) named(name string) (records []received) {
	r.locked(func() {
		records = slices.DeleteFunc(slices.Clone(r.accepted), func(got received) bool { return got["name"] != name })
	})
	return records
}

// wantNotes checks that the collector has accepted these, once each and in order.
func (r *rig) wantNotes(want ...string) {
	r.Helper()
	var got []string
	for _, record := range r.named("drawbar.notice") {
		got = append(got, record["message"].(string))
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the collector has %d notices, want %d:\n%v\n%v", len(got), len(want), got, want)
	}
}

// wantLoss checks that the collector, the person and the status all know of one loss.
func (r *rig) wantLoss(reason string, count int64, words string) {
	r.Helper()
	losses, status := r.named(lossName), r.status()
	if len(losses) != 1 || losses[0]["reason"] != reason {
		r.Errorf("the collector heard of %v, want one loss for %q", losses, reason)
	}
	if len(r.told) != 1 || !strings.Contains(r.told[0], words) || status.LastLoss != r.told[0] || status.Lost != count || status.Backlog != 0 {
		r.Errorf("told %q with %+v, want %d lost and %q", r.told, status, count, words)
	}
}

func (r *rig) status() Status {
	status, err := r.queue.Status(context.Background(), r.store)
	r.must(err)
	return status
}
