// Package tiers is the detector that the settings ask for: the built-in tier, the model
// tier if it is on, the judge if there is one, and the texts that the user trusts.
// A model that is on but cannot run is never a silent no-op.
package tiers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"drawbar/internal/classifier"
	"drawbar/internal/config"
	"drawbar/internal/detect"
	"drawbar/internal/flow"
	"drawbar/internal/judge"
	"drawbar/internal/models"
	"drawbar/internal/trust"
)

// Options is what the tiers are made from.
type Options struct {
	Settings config.Detect
	Store    *models.Store
	Trusted  *trust.List
	Judge    judge.Options // with no URL, there is none
	// Lenient reports whether the built-in tier may stand in for a model that is
	// missing or cannot start. Otherwise each text that the model should read is a gap.
	Lenient func() bool
	// Debug gets each text's score, if the settings ask for that.
	Debug func(line string)
}

// A Detector is a [flow.Detector].
type Detector struct {
	options Options
	builtin func() *detect.Detector // made on first use: many runs talk to no model
	stack   flow.Detector
	model   atomic.Pointer[model]
}

// A model is the model tier: off, running, or unable to run for a reason.
type model struct {
	plan models.Plan
	tier *classifier.Tier
	why  error
}

// Open starts the model tier if it is on and installed. It uses no network.
func Open(options Options) *Detector {
	d := &Detector{options: options, builtin: sync.OnceValue(detect.New)}
	d.stack = local{d}
	if options.Judge.URL != "" {
		d.stack = judge.New(options.Judge, d.stack)
	}
	d.start()
	return d
}

func (d *Detector) start() {
	m, settings := new(model), d.options.Settings
	defer d.model.Store(m)
	if m.plan, m.why = d.options.Store.Resolve(settings); m.why != nil || !m.plan.Enabled {
		return
	}
	if len(m.plan.Missing) > 0 {
		m.why = fmt.Errorf("not installed: %v\nhint: run `drawbar models pull`", m.plan.Missing)
		return
	}
	options := classifier.Options{Runtime: m.plan.Runtime, Models: m.plan.Folders, CoreML: settings.CoreML, Budget: settings.Budget}
	if settings.Debug {
		options.Debug = func(scored classifier.Scored) { d.options.Debug(scored.String()) }
	}
	if options.Worker, m.why = classifier.FindWorker(); m.why == nil {
		m.tier, m.why = classifier.Open(options, d.builtin())
	}
}

// ModelOn reports whether the settings ask for the model tier.
func (d *Detector) ModelOn() bool { return d.model.Load().plan.Enabled }

// Missing lists what [Detector.Fetch] would pull.
func (d *Detector) Missing() []models.Name { return d.model.Load().plan.Missing }

// Fetch pulls what is missing, and then starts the model tier. It ends before [Detector.Close] is called.
func (d *Detector) Fetch(ctx context.Context, options models.Options) error {
	if err := d.options.Store.Pull(ctx, options, d.Missing(), nil); err != nil {
		return err
	}
	d.start()
	return d.Ready(ctx)
}

// Ready waits until the model tier, if it is on, has scored a passage, or says why it cannot.
func (d *Detector) Ready(ctx context.Context) error {
	m := d.model.Load()
	if m.tier == nil {
		return m.why
	}
	return m.tier.Ready(ctx)
}

// Close ends the model's worker.
func (d *Detector) Close() {
	if m := d.model.Load(); m.tier != nil {
		m.tier.Close()
	}
}

// Scan implements [flow.Detector].
func (d *Detector) Scan(surface flow.Surface, text string) (flow.Verdict, error) {
	verdict, err := d.stack.Scan(surface, text)
	trusted := (err != nil || verdict.Flagged()) && d.options.Trusted.Has(text)
	if d.options.Settings.Debug {
		d.options.Debug(fmt.Sprintf("%s %.12s score=%.3f signals=%v trusted=%t", surface, flow.DigestOf(text), verdict.Score, verdict.Signals, trusted))
	}
	if trusted {
		return flow.Verdict{}, nil
	}
	return verdict, err
}

// local is the tiers that run on this machine.
type local struct{ *Detector }

func (l local) Scan(surface flow.Surface, text string) (flow.Verdict, error) {
	m := l.model.Load()
	if m.tier != nil {
		verdict, err := m.tier.Scan(surface, text)
		if err != nil && !errors.Is(err, classifier.ErrBudget) {
			err = fmt.Errorf("%w: %w", flow.ErrNotReady, err)
		}
		return verdict, err
	}
	verdict, err := l.builtin().Scan(surface, text)
	if m.why != nil && surface != flow.Instructions && l.options.Settings.ModelFor(surface) != config.ModelOff && !l.options.Lenient() {
		err = fmt.Errorf("%w: %w", flow.ErrNotReady, m.why)
	}
	return verdict, err
}
