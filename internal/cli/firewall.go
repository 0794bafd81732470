package cli

import (
	"context"
	"errors"
	"time"

	"drawbar/internal/consent"
	"drawbar/internal/discover"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/proxy"
	"drawbar/internal/terminal"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
)

const drainTimeout = 10 * time.Second

// A firewall is one run's gate, with the proxy before it and the record behind it.
type firewall struct {
	*install
	recorder      *recorder
	gate          *gate.Gate
	proxy         *proxy.Server
	upstream      *upstream.Client
	stopApprovals func()
}

type firewallOptions struct {
	started trace.RunStarted
	screen  consent.Screen
	token   string
	watch   func(trace.Event) // sees each event as it is recorded
}

func (a *app) startFirewall(in *install, options firewallOptions) (*firewall, error) {
	store, err := trace.Open(in.dirs.State)
	if err != nil {
		return nil, err
	}
	f := &firewall{install: in, upstream: in.upstream()}
	f.recorder = &recorder{store: store, runID: trace.NewRunID(time.Now()), watch: options.watch, mask: in.vault.MaskText}
	broker := consent.NewBroker(f.recorder.runID, options.screen)
	if f.stopApprovals, err = broker.Listen(in.dirs.State); err != nil {
		return nil, errors.Join(err, store.Close())
	}
	f.recorder.start(options.started)
	for _, caution := range in.cautions() {
		a.say("drawbar: ", caution)
	}

	f.gate = gate.New(gate.Options{
		Rules: &in.rules, Surfaces: in.scannedSurfaces(), ConsentTimeout: in.settings.ConsentTimeout, SpoolDir: in.dirs.State,
		Services: services(), Models: modelAPIs(), Detector: detector(),
		Provider: in.found.IsProvider, Registry: discover.NewRegistries(in.host).Reads,
		Consent: broker, Recorder: f.recorder, Vault: in.vault, Upstream: f.upstream, Now: time.Now,
	})
	f.proxy = proxy.New(proxy.Options{Gate: f.gate, Issue: in.authority.Issue, Rejected: f.recorder.rejected, Token: options.token})
	return f, nil
}

// stop ends the run. Its error means that the record is not whole.
func (f *firewall) stop(status int) error {
	_ = f.proxy.Close() // a listener may have gone with the sandbox
	f.stopApprovals()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	f.gate.Drain(ctx)
	f.upstream.Close()
	f.recorder.Record(0, trace.RunEnded{Status: status})
	return f.recorder.store.Close()
}

// announce is the screen of a run that has no terminal of its own.
func (a *app) announce(_ context.Context, prompt flow.Prompt) flow.Answer {
	a.say("drawbar: ", "waiting for an answer\n"+terminal.Describe(prompt)+howToAnswer(prompt))
	return flow.NoAnswer
}
