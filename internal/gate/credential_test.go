package gate_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

func TestADecoyIsSwappedAtItsOwnHostAndTheRealKeyNeverComesBack(t *testing.T) {
	r := newRig(t, nil, func(w http.ResponseWriter, request *http.Request) {
		key := request.Header.Get("X-Api-Key")
		w.Header().Set("X-Echo", key)
		w.Header().Set("Content-Encoding", "gzip")
		zipped := gzip.NewWriter(w)
		_, _ = io.WriteString(zipped, "bad key "+key)
		_ = zipped.Close()
	})
	got := r.do("POST", modelURL, conversation("my key is "+r.decoy), "X-Api-Key", r.decoy, "Accept-Encoding", "gzip")
	r.expect(got, 200, "bad key "+r.decoy)
	sent := r.expectReceived(1)[0]
	if sent.Header.Get("X-Api-Key") != realKey || strings.Contains(sent.body, realKey) {
		t.Errorf("the server got %v and %s", sent.Header, sent.body)
	}
	r.gate.AwaitScans(t.Context())
	r.mu.Lock()
	defer r.mu.Unlock()
	if seen := fmt.Sprint(got, r.events); strings.Contains(seen, realKey) {
		t.Errorf("the real key is in %s", seen)
	}
}

func TestADecoyIsRefusedAnywhereElse(t *testing.T) {
	r := newRig(t, nil, nil)
	for _, url := range []string{"https://docs.example/", "https://new.example/", "http://model.example/", podURL} {
		r.expect(r.do("GET", url, "", "Authorization", "Bearer "+r.decoy), 451, "Drawbar blocked this request: credential")
	}
	r.expect(r.do("GET", "https://docs.example/?k="+r.decoy, ""), 451, "Drawbar blocked this request: credential")
	r.expectReceived(0)
}

func TestTheServersInterimRepliesDoNotReachTheClient(t *testing.T) {
	r := newRig(t, nil, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Link", request.Header.Get("X-Api-Key"))
		w.WriteHeader(http.StatusEarlyHints)
	})
	var interim []int
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, _ textproto.MIMEHeader) error {
		interim = append(interim, status)
		return nil
	}})
	r.expect(r.await(r.start(ctx, "POST", modelURL, conversation("text"), "X-Api-Key", r.decoy, "Expect", "100-continue")), 200, "")
	if fmt.Sprint(interim) != "[100]" {
		t.Errorf("the client got %v", interim)
	}
}

func TestARealKeyThatTheAgentHasFoundIsInNoPromptOrEvent(t *testing.T) {
	r := newRig(t, nil, nil)
	r.do("POST", modelURL, strings.Replace(conversation(poison+realKey), "f0.md", realKey, 1))
	var seen string
	for _, url := range []string{"https://new.example/" + realKey, podURL + realKey} {
		p, done := r.hold("PUT", url, `{"metadata":{"name":"`+realKey+`"}}`)
		seen += fmt.Sprint(p.questions)
		p.answer <- flow.AllowOnce
		r.await(done)
	}
	r.until(func() bool { return len(recorded[trace.RequestDone](r)) == 3 })
	if seen += fmt.Sprint(r.events); strings.Contains(seen, realKey) || !strings.Contains(seen, "pods/webREDACTED_SECRET_") {
		t.Errorf("got %s", seen)
	}
}
