package console

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"drawbar/internal/config"
	"drawbar/internal/consent"
	"drawbar/internal/fakenet"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

const runID = "20260314-092653-7f3a9c"

// A desk is a console that is being served, over a state folder of its own.
type desk struct {
	testing.TB
	*Console
	origin string
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDesk(t testing.TB, change ...func(*Options)) *desk {
	dir := t.TempDir()
	options := Options{
		StateDir: dir, Settings: config.Source{File: filepath.Join(dir, "config.toml"), System: os.DevNull, Home: dir},
		Guarded: func(_ string, s *config.Settings) ([]policy.Endpoint, []string) { return s.Rules.Endpoints, nil },
	}
	for _, each := range change {
		each(&options)
	}
	var err error
	options.Record, err = trace.Open(options.StateDir)
	must(t, err)
	listener := fakenet.Listen(t)
	c, err := New(listener, options)
	must(t, err)
	served := make(chan error)
	go func() { served <- c.Serve(t.Context()) }()
	t.Cleanup(func() {
		must(t, <-served)
		must(t, options.Record.Close())
	})
	return &desk{t, c, "http://" + listener.Addr().String()}
}

// send makes a request as the page would. Headers come in pairs, and one that is "" is left out.
func (d *desk) send(method, path, body string, headers ...string) (int, http.Header, string) {
	d.Helper()
	r, err := http.NewRequest(method, d.origin+path, strings.NewReader(body))
	must(d, err)
	headers = append([]string{"Authorization", "Bearer " + d.token, "Origin", d.origin, "Sec-Fetch-Site", "same-origin"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			r.Header.Del(headers[i])
		}
	}
	r.Host = r.Header.Get("Host")
	reply, err := http.DefaultClient.Do(r)
	must(d, err)
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	must(d, err)
	return reply.StatusCode, reply.Header, string(content)
}

func (d *desk) get(path string) gjson.Result {
	d.Helper()
	status, _, content := d.send(http.MethodGet, "/api/"+path, "")
	if status != http.StatusOK {
		d.Fatalf("%s: %d %s", path, status, content)
	}
	return gjson.Parse(content)
}

func (d *desk) post(path string, order map[string]string, wantStatus int) gjson.Result {
	d.Helper()
	body, _ := json.Marshal(order)
	status, _, content := d.send(http.MethodPost, "/api/"+path, string(body))
	if status != wantStatus {
		d.Fatalf("%s %v: got %d %s, want %d", path, order, status, content, wantStatus)
	}
	return gjson.Parse(content)
}

// until polls path for a reply in which query finds something.
func (d *desk) until(path, query string) gjson.Result {
	d.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if reply := d.get(path); reply.Get(query).Exists() {
			return reply
		} else if time.Now().After(deadline) {
			d.Fatalf("no %s in %s", query, reply)
		}
	}
}

func (d *desk) want(reply gjson.Result, query, want string) {
	d.Helper()
	if got := reply.Get(query).String(); got != want {
		d.Errorf("%s:\ngot  %s\nwant %s", query, got, want)
	}
}

func (d *desk) record(request uint64, payloads ...trace.Payload) {
	for _, payload := range payloads {
		d.Record.Record(trace.Event{RunID: runID, Request: request, Payload: payload})
	}
}

type noGrants struct{}

func (noGrants) Grants() []policy.Grant { return nil }
func (noGrants) Revoke(string) bool     { return false }

// liveRun returns the broker of a run whose terminal never answers.
func (d *desk) liveRun(id string) *consent.Broker {
	broker := consent.NewBroker(id, func(context.Context, flow.Prompt) flow.Answer { return flow.NoAnswer })
	stop, err := broker.Listen(d.StateDir, noGrants{})
	must(d, err)
	d.Cleanup(stop)
	return broker
}

// ask returns where "ANSWER CHANNEL" will come.
func (d *desk) ask(broker *consent.Broker, operation string) <-chan string {
	answered := make(chan string, 1)
	go func() {
		ctx, cancel := context.WithTimeout(d.Context(), time.Minute)
		defer cancel()
		_, answer, by := broker.Ask(ctx, []flow.Question{{Operation: operation}}, []flow.Choice{{Answer: flow.AllowOnce}, {Answer: flow.Deny}})
		answered <- string(answer) + " " + by.Via
	}()
	return answered
}
