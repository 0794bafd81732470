package cli

import (
	"context"
	"errors"
	"sync"
	"time"

	"drawbar/internal/consent"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/gitssh"
	"drawbar/internal/proxy"
	"drawbar/internal/terminal"
	"drawbar/internal/tiers"
	"drawbar/internal/trace"
)

const drainTimeout = 5 * time.Second

// A firewall is one run's gate, with the proxy before it and the record behind it.
type firewall struct {
	*install      // as it was at the start
	recorder      *recorder
	detector      *tiers.Detector
	gate          *gate.Gate
	ssh           *gitssh.Bridge // nil unless there is a sandbox
	proxy         *proxy.Server
	broker        *consent.Broker
	stopApprovals func()
	leaveExport   func() // nil unless the run is exported

	running    context.Context
	end        context.CancelFunc
	background sync.WaitGroup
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
	f := &firewall{install: in}
	f.recorder = newRecorder(in, store, options.watch)
	f.broker = consent.NewBroker(f.recorder.runID, f.recorder.recording(options.screen))
	gateOptions := in.gateOptions()
	f.detector = a.openDetector(f, func(text string) string { return in.vault.MaskText(gateOptions.Redactor.Hide(text)) })
	gateOptions.Consent, gateOptions.Recorder, gateOptions.Detector = f.broker, f.recorder, f.detector
	gateOptions.Conceal = f.recorder.hide
	f.gate = gate.New(gateOptions, in.gateSettings())
	if f.stopApprovals, err = f.broker.Listen(in.dirs.State, f.gate); err != nil {
		f.detector.Close()
		return nil, errors.Join(err, store.Close())
	}
	if f.leaveExport, err = a.joinExport(f); err != nil {
		f.stopApprovals()
		f.detector.Close()
		return nil, errors.Join(err, store.Close())
	}
	options.started.Export = f.leaveExport != nil
	f.running, f.end = context.WithCancel(context.Background())
	f.recorder.start(options.started)
	for _, caution := range in.cautions() {
		a.say("drawbar: ", caution)
	}
	a.superviseModel(f)
	f.proxy = proxy.New(proxy.Options{Gate: front{f}, Issue: in.authority.Issue, Rejected: f.recorder.rejected, Token: options.token})
	return f, nil
}

// stop ends the run. Its error means that the record is not whole.
func (f *firewall) stop(status int) error {
	_ = f.proxy.Close() // a listener may have gone with the sandbox
	f.end()
	f.vault.Finish()
	f.background.Wait()
	f.stopApprovals()
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	f.gate.Close(ctx)
	if f.ssh != nil {
		f.ssh.Close()
	}
	// With the model gone, what is still waiting gets the built-in detector, which is quick.
	f.detector.Close()
	ctx, cancel = context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	f.gate.AwaitScans(ctx)
	f.recorder.end(status)
	if f.leaveExport != nil {
		f.leaveExport()
	}
	return f.recorder.store.Close()
}

// announce is the screen of a run that has no terminal of its own.
func (a *app) announce(_ context.Context, prompt flow.Prompt) flow.Answer {
	a.say("drawbar: ", "waiting for an answer\n"+terminal.Describe(prompt)+howToAnswer(prompt))
	a.announceToPrograms(prompt)
	return flow.NoAnswer
}
