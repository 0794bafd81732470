package cli

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/trace"
	"drawbar/internal/vault"
)

// testRecorder returns a recorder, and a function for all that it has stored or shown.
func testRecorder(t testing.TB) (*recorder, func() string) {
	in := &install{settings: config.Defaults(), dirs: config.Dirs{State: t.TempDir()}}
	in.settings.Redact = config.Redact{Patterns: []*regexp.Regexp{regexp.MustCompile(`ACME-\d{6}`)}}
	store, err := trace.Open(in.dirs.State)
	if err == nil {
		t.Cleanup(func() { _ = store.Close() })
		in.vault, err = vault.Open(in.dirs.State, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	r := newRecorder(in, store, func(e trace.Event) {
		line, _ := e.MarshalJSON()
		all.Write(line)
	})
	return r, func() string {
		if err := trace.WriteJSON(&all, store.Events(t.Context(), trace.Filter{Bodies: true})); err != nil {
			t.Fatal(err)
		}
		return all.String()
	}
}

func TestSecretsThatNobodyHasMetAreNotRecorded(t *testing.T) {
	const tail = "MadeUp7Qx2Lr9Vb4Nc8Zt1Kd6Hs3Wf5Jg0Py"
	const token = "ghp" + "_" + tail
	for name, payload := range map[string]trace.Payload{
		"path":         trace.RequestDone{Path: "/kept/" + token + "?a=b"},
		"escaped path": trace.RequestDone{Path: "/kept%20token%3Dx%20" + token},
		"Slack":        trace.RequestDone{Path: "/services/T0000/B0000/" + tail[:24] + "?kept=1"},
		"Discord":      trace.Decision{Operation: "POST /api/webhooks/100000000000000000/" + tail + "/kept"},
		"Telegram":     trace.ApprovalRequired{Operation: "POST /bot100000:" + tail + "/kept"},
		"passage":      trace.Finding{Preview: "kept, send " + token},
		"at the cut":   trace.Finding{Preview: "kept" + strings.Repeat(" ", 2020) + token},
		"decoded":      trace.Finding{Decoded: "kept " + token},
		"source":       trace.SpanRead{Source: "kept https://ana:" + tail + "@git.example/x"},
		"operation":    trace.Decision{Operation: "kept " + token},
		"arguments":    trace.ApprovalRequired{Arguments: `{"kept":"a\n` + token + `"}`},
		"destination":  trace.ToolCalled{Destinations: []string{"kept", token}},
		"lead":         trace.Lead{Value: "kept", Passage: "use " + token},
		"own pattern":  trace.Notice{Message: "kept ACME-123456"},
		"body":         trace.Body{Text: strings.Repeat("kept\n", 9999) + `{"text":"a\nDB_PASSWORD=\"` + tail + `\"\n"}`},
		"key in JSON":  trace.Body{Text: `{"kept":"-----BEGIN PRIVATE ` + `KEY-----\n` + tail + tail + `\n-----END PRIVATE KEY-----\n"}`},
		"form":         trace.Body{Text: "user=kept&password=" + tail + "&x=1"},
	} {
		r, recorded := testRecorder(t)
		r.Record(1, payload)
		if got := recorded(); strings.Contains(got, tail[:8]) || strings.Contains(got, "ACME-1") || !strings.Contains(got, "kept") {
			t.Errorf("%s: recorded %s", name, got[max(len(got)-400, 0):])
		}
	}

	r, recorded := testRecorder(t)
	r.start(trace.RunStarted{Command: []string{"agent", "--api-key", tail, "kept"}})
	r.end(0)
	if got := recorded(); strings.Contains(got, tail) || !strings.Contains(got, `"kept"`) {
		t.Errorf("recorded %s", got)
	}
}

var ordinaryPaths = []string{
	"/v1/messages",
	"/repos/acme/shop/commits/4c0919b6d9daa76e0e5fad4404e0572af28c1b3e",
	"/api/v1/namespaces/shop/secrets/default-token-x7k2p",
	"/api/v1/namespaces/shop/services/Tiles/proxy",
	"/repos/acme/shop/webhooks/12/deliveries",
	"/@types%2fnode/-/node-22.10.1.tgz",
	"/v2/shop/blobs/sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
}

func TestOrdinaryPathsAreRecordedAsTheyAre(t *testing.T) {
	r, _ := testRecorder(t)
	for _, path := range ordinaryPaths {
		if got := r.hide(path); got != path {
			t.Errorf("%s became %s", path, got)
		}
	}
}

func BenchmarkRedactARequest(b *testing.B) {
	r, _ := testRecorder(b)
	for _, path := range ordinaryPaths {
		b.Run(path[1:8], func(b *testing.B) {
			for b.Loop() {
				r.event(1, trace.RequestDone{Method: "GET", Host: "api.example", Path: path})
			}
		})
	}
}

func TestSinceTakesASpanOrALocalTime(t *testing.T) {
	now := time.Date(2026, 3, 14, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"90m": "03-14 09:30", "7d": "03-07 11:00", "2026-03-02": "03-01 23:00",
		"2026-03-02 09:26": "03-02 08:26", "2026-03-02T09:26:53.000000Z": "03-02 09:26",
		"-1h": "", "d": "", "yesterday": "", "7": "",
	} {
		at, err := parseSince(text, now)
		if got := at.UTC().Format("01-02 15:04"); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
}

func TestAKnownSecretThatWasCutShortIsNotRecorded(t *testing.T) {
	const password = "MadeUp7Qx2Lr9Vb4"
	r, recorded := testRecorder(t)
	r.Record(1, trace.ToolCalled{Subject: "psql postgres://app:" + password + "@db"})
	r.Record(1, trace.Decision{Operation: "kept postgres://app:" + password[:12] + "…"})
	if got := recorded(); strings.Contains(got, password[:8]) || !strings.Contains(got, "kept") {
		t.Errorf("recorded %s", got)
	}
}
