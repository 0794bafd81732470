package export

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestOnlyQueuedRunsAreSent(t *testing.T) {
	r := newRig(t)
	r.note("before", 1, 2)
	r.begin("a")
	r.note("a", 3, 3)
	r.note("private", 4, 4)
	_, err := QueueIn(r.dir, "/other/settings.toml").add("other", ticket{})
	r.must(err)
	r.note("other", 5, 5)
	r.note("a", 6, 6)
	r.must(r.flush())
	r.wantNotes("3", "6")
}

func TestAWorkspaceThatWasPrivateForAWhileSendsNoBacklog(t *testing.T) {
	r := newRig(t)
	r.begin("diary")
	r.begin("shop")
	r.note("diary", 1, 2)
	r.note("shop", 3, 3)
	r.answer(always(503))
	r.private = func(p Place) (bool, error) { return p.Workspace == "/diary", nil }
	if r.flush() == nil {
		t.Fatal("no failure")
	}
	r.private = nil
	r.answer(nil)
	r.note("diary", 4, 4)
	r.must(r.flush())
	r.wantNotes("3")
}

func TestPrivacyIsCheckedBeforeEveryRequest(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	want := r.note("a", 1, 2*maxEvents)
	r.private = func(Place) (bool, error) { return len(r.requests) > 0, nil }
	r.must(r.flush())
	r.wantNotes(want[:maxEvents]...)
}

func TestNothingIsSentOrDroppedWhilePrivacyIsUnknown(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.note("a", 1, 1)
	broken := errors.New("broken settings")
	r.private = func(Place) (bool, error) { return false, broken }
	if err := r.flush(); !errors.Is(err, broken) || len(r.requests) > 0 {
		t.Fatalf("got %v after %d requests", err, len(r.requests))
	}
	r.private = nil
	r.must(r.flush())
	r.wantNotes("1")
}

func (r *rig) until(what string, done func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var ok bool
		if r.locked(func() { ok = done() }); ok {
			return
		}
	}
	r.Fatalf("never %s; told %q", what, r.told)
}

func TestARunSendsInTheBackgroundAndTellsOfAnOutageOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.answer(always(503))
	leave, err := r.exporter().Join("a", Place{Workspace: "/a"})
	r.must(err)
	r.note("a", 1, 1)
	r.until("told of the outage", func() bool { return len(r.told) == 1 })
	r.answer(nil)
	r.until("told of its end", func() bool { return len(r.told) == 2 })
	r.wantNotes("1")
	r.note("a", 2, 2)
	r.must(leave(time.Minute))
	r.wantNotes("1", "2")
	if len(r.told) != 2 || !strings.Contains(r.told[0], "503") || r.told[1] != "export works again" || r.queue.has("a") {
		t.Errorf("told %q; still queued: %t", r.told, r.queue.has("a"))
	}
}

func TestARunEndsThoughTheCollectorHangs(t *testing.T) {
	r := newRig(t)
	hung := make(chan struct{})
	defer close(hung)
	r.answer(func(http.ResponseWriter, []received) bool { <-hung; return true })
	leave, err := r.exporter().Join("a", Place{Workspace: "/a"})
	r.must(err)
	r.note("a", 1, 1)
	if err := leave(200 * time.Millisecond); err == nil || !strings.Contains(err.Error(), "not done within 200ms") {
		t.Fatalf("got %v", err)
	}
	r.answer(nil)
	r.must(r.flush())
	r.wantNotes("1")
}

func TestARunEndsThoughAnotherNeverPauses(t *testing.T) {
	r := newRig(t)
	r.begin("busy")
	r.answer(func(http.ResponseWriter, []received) bool { r.note("busy", 0, 0); return false })
	leave, err := r.exporter().Join("a", Place{Workspace: "/a"})
	r.must(err)
	r.note("a", 1, 1)
	if err := leave(30 * time.Second); err != nil || r.queue.has("a") {
		t.Errorf("got %v; still queued: %t", err, r.queue.has("a"))
	}
}

func TestARunThatTurnsPrivateMakesNoRequest(t *testing.T) {
	r := newRig(t)
	r.private = func(p Place) (bool, error) { return p.Workspace == "/diary", nil }
	r.begin("shop")
	leave, err := r.exporter().Join("diary", Place{Workspace: "/diary"})
	r.must(err)
	r.note("diary", 1, 1)
	r.note("shop", 2, 2)
	r.must(leave(time.Minute))
	r.wantNotes()
}

func TestAmbientVariablesChangeNothing(t *testing.T) {
	send := func() (received, *http.Request) {
		r := newRig(t)
		r.begin("a")
		r.note("a", 100, 100)
		r.must(r.flush())
		r.wantNotes("100")
		got := r.named("drawbar.notice")[0]
		delete(got, "hash")
		return got, r.requests[0]
	}
	want, wanted := send()
	decoy := newRig(t)
	for name, value := range map[string]string{
		"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT": decoy.server.URL + "/other", "OTEL_EXPORTER_OTLP_HEADERS": "x-ambient=1",
		"OTEL_RESOURCE_ATTRIBUTES": "team=other", "OTEL_SERVICE_NAME": "other", "OTEL_LOGRECORD_ATTRIBUTE_VALUE_LENGTH_LIMIT": "1",
	} {
		t.Setenv(name, value)
	}
	got, request := send()
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(request.Header, wanted.Header) || request.URL.Path != logsPath || decoy.requests != nil {
		t.Errorf("got %v with %v, want %v with %v", got, request.Header, want, wanted.Header)
	}
}

func TestAnEndpointIsTakenWithOrWithoutItsLastPart(t *testing.T) {
	for given, want := range map[string]string{
		"": "/v1/logs", "/": "/v1/logs", "/otlp": "/otlp/v1/logs", "/v1/logs": "/v1/logs", "/v1/logs/": "/v1/logs", "/in?key=1": "/in/v1/logs?key=1",
	} {
		r := newRig(t)
		r.begin("a")
		r.note("a", 1, 1)
		options := r.exporter().Options
		options.Collector.Endpoint, _ = url.Parse(r.server.URL + given)
		r.must(New(options).Flush(t.Context()))
		if got := r.requests[0].RequestURI; got != want {
			t.Errorf("%q went to %q, want %q", given, got, want)
		}
	}
}

func TestARefusalIsQuotedWithoutTheHeaders(t *testing.T) {
	r := newRig(t)
	r.begin("a")
	r.note("a", 1, 1)
	r.answer(func(w http.ResponseWriter, _ []received) bool {
		message := "unknown key made-up-key\x1b[2J"
		w.Header().Set("Content-Type", protobufType)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, "\x08\x10\x12%c%s", len(message), message) // a google.rpc.Status
		return true
	})
	err := r.flush()
	if err == nil || !strings.Contains(err.Error(), `401 Unauthorized "unknown key …`) || strings.Contains(err.Error(), "\x1b") {
		t.Errorf("got %q", err)
	}
	if got := r.requests[0].Header.Get("Authorization"); got != "Bearer made-up-key" {
		t.Errorf("sent %q", got)
	}
}

func TestHeadersAreReadAsPeopleWriteThem(t *testing.T) {
	want := http.Header{"Authorization": {"Basic bWFkZS11cA=="}, "X-Team": {"a,b+c"}}
	for _, text := range []string{
		"authorization=Basic%20bWFkZS11cA==,x-team=a%2Cb+c", "\ufeffAuthorization = Basic bWFkZS11cA== , X-Team=a%2Cb+c,\r\n",
	} {
		if got, err := ParseHeaders(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "made-up", "Authorization: Basic made-up==", "a=made-up%0Ab:c", "a=made-up%"} {
		if _, err := ParseHeaders(text); err == nil || strings.Contains(err.Error(), "made-up") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
