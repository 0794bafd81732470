package cli

import (
	"context"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/consent"
	"drawbar/internal/redact"
	"drawbar/internal/trace"
)

const maxRejectedHosts = 256

// A recorder stamps one run's events, takes the secrets out of them and stores them.
type recorder struct {
	store *trace.Store
	runID string
	watch func(trace.Event)
	mask  func(string) string
	// The recorder's own: what the gate's redactor has met, it may put back into a tool call.
	redactor *redact.Redactor

	stateDir      string
	limits        atomic.Pointer[config.Record]
	stopRetention func()

	mu       sync.Mutex
	warnedOf map[string]bool
}

func newRecorder(in *install, store *trace.Store, watch func(trace.Event)) *recorder {
	r := &recorder{
		store: store, runID: trace.NewRunID(time.Now()), watch: watch,
		mask: in.vault.MaskText, stateDir: in.dirs.State,
		redactor: redact.New(in.vault.Key("redaction"), append(webhookKeys(), in.settings.Redact.Patterns...), in.vault.IsDecoy, in.vault.SpelledIn),
	}
	r.apply(in.settings.Record)
	return r
}

// webhookKeys are the secrets that stand in a request's path, where no name or host tells of them.
func webhookKeys() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`/services/T[A-Z0-9]+/B[A-Z0-9]+/(\w+)`), // Slack
		regexp.MustCompile(`/webhooks/\d{17,}/([\w-]{32,})`),        // Discord
		regexp.MustCompile(`/IncomingWebhook/([0-9a-f]+)`),          // Teams
		regexp.MustCompile(`/bot\d+:([\w-]{32,})`),                  // Telegram
	}
}

// apply sets the limits of retention.
func (r *recorder) apply(limits config.Record) { r.limits.Store(&limits) }

func (r *recorder) event(request uint64, payload trace.Payload) trace.Event {
	return trace.Event{RunID: r.runID, Time: time.Now(), Request: request, Payload: trace.Redacted(payload, r.hide)}
}

// hide returns text without the run's credentials, and without whatever else has the form of a secret.
func (r *recorder) hide(text string) string {
	text = r.mask(text)
	// An escape runs into the word after it, and the rules would not know the two together.
	found := false
	if unescaped, err := url.PathUnescape(text); err == nil && unescaped != text {
		found = r.learn(unescaped)
	}
	if r.learn(text) || found || strings.HasSuffix(text, "…") { // a cut may have left the start of one
		return r.redactor.Hide(text)
	}
	return text
}

func (r *recorder) learn(text string) (found bool) {
	return len(r.redactor.FindAs(redact.Elsewhere, "", text)) > 0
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

// start records the command, and keeps the record within its limits until [recorder.end].
func (r *recorder) start(started trace.RunStarted) {
	for i := 1; i < len(started.Command); i++ {
		if flag := started.Command[i-1]; strings.HasPrefix(flag, "-") {
			r.learn(r.mask(flag + "=" + started.Command[i])) // its name may tell that its value is a secret
		}
	}
	r.Record(0, started)

	ctx, cancel := context.WithCancel(context.Background())
	var retaining sync.WaitGroup
	retaining.Go(func() {
		r.store.Retain(ctx, r.retention, func(err error) {
			r.Record(0, trace.Notice{Topic: "record", Message: err.Error()})
		})
	})
	r.stopRetention = func() { cancel(); retaining.Wait() }
}

func (r *recorder) retention() trace.Retention {
	limits := r.limits.Load()
	return trace.Retention{
		MaxAge: limits.MaxAge, MaxSize: limits.MaxSize,
		// A limit that the person never chose must not delete what they had before it existed.
		SpareUpgraded: limits.MaxSize == config.Defaults().Record.MaxSize,
		Live:          func() ([]string, error) { return consent.Live(context.Background(), r.stateDir) },
	}
}

func (r *recorder) end(status int) {
	r.stopRetention()
	r.Record(0, trace.RunEnded{Status: status})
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
