package cli

import (
	"fmt"
	"net/url"

	"drawbar/internal/judge"
	"drawbar/internal/models"
	"drawbar/internal/policy"
	"drawbar/internal/tiers"
	"drawbar/internal/trace"
	"drawbar/internal/trust"
)

// detectorOptions are for a command that scans and exits: it prints to stderr and allows no stand-in.
func (a *app) detectorOptions(in *install, store *models.Store) tiers.Options {
	settings := in.settings.Detect
	return tiers.Options{
		Settings: settings, Store: store,
		Judge:   judge.Options{URL: settings.Judge.URL, Model: settings.Judge.Model, Key: a.getenv(settings.Judge.KeyEnv), Client: in.ownClient()},
		Lenient: func() bool { return false },
		Debug:   func(line string) { a.say("[debug] ", line) },
	}
}

// openDetector opens a run's detectors, which report to its record.
func (a *app) openDetector(f *firewall) (*tiers.Detector, error) {
	options := a.detectorOptions(f.install, f.models())
	var err error
	if options.Trusted, err = trust.Open(f.dirs.State); err != nil {
		return nil, err
	}
	options.Lenient = func() bool { return f.gate.Rules().OnDetection == policy.DetectLog }
	options.Debug = func(line string) { f.recorder.Record(0, trace.Notice{Topic: "debug", Message: line}) }
	options.Judge.Mask = f.vault.MaskText
	options.Judge.Used = func(usage judge.Usage) {
		endpoint, _ := url.Parse(options.Judge.URL) // the settings have checked it
		f.recorder.Record(0, trace.RequestDone{
			Method: "POST", Host: endpoint.Host, Service: "judge", Status: 200, InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens,
		})
	}
	return tiers.Open(options), nil
}

func (in *install) models() *models.Store { return models.Open(in.dirs.State, in.host) }

// superviseModel says if the model tier cannot run, and fetches what it lacks.
func (a *app) superviseModel(f *firewall) {
	if !f.detector.ModelOn() {
		return
	}
	meanwhile := "the text that it should read counts as unscanned"
	if f.rules.OnDetection == policy.DetectLog {
		meanwhile = "only the built-in detector runs"
	}
	note := func(message string) { f.recorder.Record(0, trace.Notice{Topic: "models", Message: message}) }
	missing := f.detector.Missing()
	if len(missing) > 0 {
		message := fmt.Sprintf("the model tier lacks %v, which is being fetched; until then %s", missing, meanwhile)
		a.say("drawbar: ", message)
		f.recorder.store.Record(f.recorder.event(0, trace.Notice{Topic: "models", Message: message}))
	}
	f.background.Go(func() {
		var err error
		if len(missing) == 0 {
			err = f.detector.Ready(f.running)
		} else if err = f.detector.Fetch(f.running, models.Options{Client: f.ownClient(), KeepIfCancelled: true}); err == nil {
			note("the model tier is now running")
		}
		if err != nil && f.running.Err() == nil {
			note("the model tier cannot run, so " + meanwhile + ": " + err.Error())
		}
	})
}

// offerModel tells a person, once, of the model tier. It asks nothing, so it holds up no agent.
func (a *app) offerModel(in *install) {
	store := in.models()
	if offer, ok := store.Offer(in.settings.Detect); ok && store.MarkOffered() == nil {
		a.say("drawbar: ", "a model that runs on this machine finds more injections than the built-in detector.\n"+
			"hint: to turn it on (a download of "+byteSize(offer.Download)+"), run: drawbar models pull")
	}
}
