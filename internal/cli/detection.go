package cli

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/judge"
	"drawbar/internal/models"
	"drawbar/internal/policy"
	"drawbar/internal/tiers"
	"drawbar/internal/trace"
)

// detectorOptions are for a command that scans and exits: it prints to stderr and allows no stand-in.
func (a *app) detectorOptions(in *install, store *models.Store) tiers.Options {
	settings := in.settings.Detect
	return tiers.Options{
		Settings: settings, Store: store,
		Judge:   judge.Options{URL: settings.Judge.URL, Model: settings.Judge.Model, Key: a.getenv(settings.Judge.KeyEnv), Client: in.ownClient()},
		Lenient: func() bool { return false },
		Exposed: func(string) bool { return false }, // there is no agent
		Debug:   func(line string) { a.say("[debug] ", line) },
	}
}

// scanner opens the detectors for `scan`. Where a model is on, it must be running.
func (a *app) scanner(ctx context.Context) (*tiers.Detector, error) {
	store, in, err := a.openModels()
	if _, noFolders := a.stateDir(); noFolders != nil && a.configFile == "" { // as in a CI job with no HOME
		settings := config.Defaults()
		settings.Detect.Model = config.ModelOff
		in, err = (&install{found: new(discover.Found)}).with(settings), nil
		store = in.models()
	}
	if err != nil {
		return nil, err
	}
	d := tiers.Open(a.detectorOptions(in, store))
	if err := d.Ready(ctx); err != nil {
		d.Close()
		return nil, fmt.Errorf("the model tier is on, but cannot run: %w", err)
	}
	return d, nil
}

// openDetector opens a run's detectors, which report to its record.
func (a *app) openDetector(f *firewall, hideSecrets func(string) string) *tiers.Detector {
	options := a.detectorOptions(f.install, f.models())
	options.Trusted = f.trusted
	options.Lenient = func() bool { return f.gate.Rules().OnDetection == policy.DetectLog }
	options.Degraded = func(why error) {
		f.noteModel("the model tier has stopped, so only the built-in detector runs: " + why.Error())
	}
	options.Exposed = f.exposed
	options.Debug = func(line string) { f.recorder.Record(0, trace.Notice{Topic: "debug", Message: line}) }
	options.Judge.Mask = hideSecrets
	options.Judge.Used = func(usage judge.Usage) {
		endpoint, _ := url.Parse(options.Judge.URL) // the settings have checked it
		f.recorder.Record(0, trace.RequestDone{
			Method: "POST", Host: endpoint.Host, Service: "judge", Status: 200, InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens,
		})
	}
	return tiers.Open(options)
}

// exposed reports whether a run's agent can write at path. Under `serve` we cannot know.
func (in *install) exposed(path string) bool {
	within := func(folder string) bool { return discover.Host{Project: folder}.InProject(path) }
	return in.host.Project != "" && (within(in.host.Project) || slices.ContainsFunc(in.settings.Sandbox.Writable, within))
}

func (f *firewall) noteModel(message string) {
	f.recorder.Record(0, trace.Notice{Topic: "models", Message: message})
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
	started := f.detector.Started()
	if missing := f.detector.Missing(); len(missing) > 0 {
		message := fmt.Sprintf("the model tier lacks %v, which is being fetched; until then %s", missing, meanwhile)
		a.say("drawbar: ", message)
		f.recorder.store.Record(f.recorder.event(0, trace.Notice{Topic: "models", Message: message}))
	} else if !started {
		a.say("drawbar: ", "the model tier cannot run, so "+meanwhile+": "+f.detector.Ready(f.running).Error())
	}
	failed := func(why error) { f.noteModel("the model tier cannot run, so " + meanwhile + ": " + why.Error()) }
	f.background.Go(func() {
		f.detector.Mend(f.running, models.Options{Client: f.ownClient(), KeepIfCancelled: true}, failed)
		switch err := f.detector.Ready(f.running); {
		case f.running.Err() != nil:
		case err != nil:
			failed(err)
		case !started:
			f.noteModel("the model tier is now running")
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
