package gate

import (
	"context"
	"net/http"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/redact"
	"drawbar/internal/supply"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// Settings is the part of a gate that can be replaced while it runs.
type Settings struct {
	Rules          *policy.Rules
	Surfaces       []flow.Surface // those that are scanned
	ConsentTimeout time.Duration
	Upstream       Upstream
	Redact         bool
	KeepBodies     bool
	DefuseOutput   bool
	Quarantine     Quarantine
	Supply         supply.Settings
}

// Options is everything else that a gate works with.
type Options struct {
	SpoolDir string

	Services []flow.Service
	Models   flow.ModelReader
	Replies  flow.ReplyOpener
	Detector flow.Detector
	Redactor *redact.Redactor
	Marks    Marks
	Pins     Pins
	// Trusted is asked again about flagged text on each turn, so that a person can free a stuck conversation.
	Trusted func(text string) bool
	// Standing knows the agents' own hosts.
	Standing func(*flow.Request) flow.Standing
	Supply   *supply.Guard // nil if no package can be fetched

	Consent  Consent
	Recorder Recorder
	Vault    *vault.Vault
	// Conceal, if set, takes out of a text all that the Recorder would. The gate uses it on what it cuts short.
	Conceal func(text string) string
	// SaveHost adds a host to the settings file.
	SaveHost func(flow.HostPattern) error
	Now      func() time.Time
}

// Consent asks a person. It returns [flow.NoAnswer] only once ctx is done.
type Consent interface {
	Ask(ctx context.Context, questions []flow.Question, choices []flow.Choice) (promptID string, answer flow.Answer, by flow.Person)
}

// A Recorder keeps a run's events. RecordNow returns once they are on disk.
type Recorder interface {
	Record(request uint64, payload trace.Payload)
	RecordNow(request uint64, payload trace.Payload) error
}

// Upstream sends a request to its server, as [upstream.Client] does.
type Upstream interface {
	Send(r *http.Request, target flow.Target, reach upstream.Reach) (*http.Response, error)
}
