package cli

import (
	"sync"
	"time"

	"drawbar/internal/trace"
)

const maxRejectedHosts = 256

// A recorder stamps one run's events and stores them.
type recorder struct {
	store *trace.Store
	runID string
	watch func(trace.Event)
	mask  func(string) string

	mu       sync.Mutex
	warnedOf map[string]bool
}

func (r *recorder) event(request uint64, payload trace.Payload) trace.Event {
	return trace.Event{RunID: r.runID, Time: time.Now(), Request: request, Payload: payload}
}

func (r *recorder) Record(request uint64, payload trace.Payload) {
	event := r.event(request, payload)
	r.store.Record(event)
	r.watch(event)
}

func (r *recorder) RecordNow(request uint64, payload trace.Payload) error {
	event := r.event(request, payload)
	if err := r.store.RecordNow(event); err != nil {
		return err
	}
	r.watch(event)
	return nil
}

// start records the command, on whose line the user may have put a real credential.
func (r *recorder) start(started trace.RunStarted) {
	command := make([]string, len(started.Command))
	for i, word := range started.Command {
		command[i] = r.mask(word)
	}
	started.Command = command
	r.Record(0, started)
}

// rejected records what the proxy turned away before it was a request. A client that
// retries in a loop gets one notice.
func (r *recorder) rejected(host string, why error) {
	r.Record(0, trace.RequestDone{Method: "CONNECT", Host: host, Refused: true, Error: why.Error()})
	r.mu.Lock()
	first := !r.warnedOf[host] && len(r.warnedOf) < maxRejectedHosts
	if first {
		if r.warnedOf == nil {
			r.warnedOf = map[string]bool{}
		}
		r.warnedOf[host] = true
	}
	r.mu.Unlock()
	if first {
		r.Record(0, trace.Notice{Topic: "network", Message: "refused a connection to " + host + ": " + why.Error()})
	}
}
