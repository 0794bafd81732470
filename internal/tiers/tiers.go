// Package tiers is the detector that the settings ask for: the built-in tier, the model
// tier if it is on, the judge if there is one, and the texts that the user trusts.
// A model that is on but cannot run is never a silent no-op.
package tiers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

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
	// Degraded hears why, each time that the built-in tier begins to stand in for a model that was running.
	Degraded func(why error)
	// Exposed reports whether an agent can write at a path. Nothing there is run or loaded.
	Exposed func(path string) bool
	// Debug gets each text's score, if the settings ask for that.
	Debug func(line string)
}

// A Detector is a [flow.Detector].
type Detector struct {
	options Options
	builtin func() *detect.Detector // made on first use: many runs talk to no model
	stack   flow.Detector
	model   atomic.Pointer[model]
	failing atomic.Bool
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
	if options.Worker, m.why = classifier.FindWorker(); m.why != nil {
		return
	}
	for _, path := range options.Files() {
		if d.options.Exposed(path) {
			m.why = fmt.Errorf("%s is where the agent can write, and would run outside its sandbox\nhint: move it elsewhere", path)
			return
		}
	}
	m.tier, m.why = classifier.Open(options, d.builtin())
}

// ModelOn reports whether the settings ask for the model tier.
func (d *Detector) ModelOn() bool { return d.model.Load().plan.Enabled }

// Missing lists what is on but not installed.
func (d *Detector) Missing() []models.Name { return d.model.Load().plan.Missing }

const (
	lookEvery    = time.Second
	firstRefetch = 10 * time.Second
	lastRefetch  = 10 * time.Minute
)

// Mend pulls what is missing and tries to start the model tier until it has started or ctx
// is done, which must be before [Detector.Close]. It reports each new reason why it has not.
func (d *Detector) Mend(ctx context.Context, pull models.Options, failed func(error)) {
	var reported string
	var fetchErr error
	var fetchAt time.Time
	for wait := firstRefetch; d.model.Load().why != nil; {
		if len(d.Missing()) > 0 && time.Now().After(fetchAt) {
			fetchErr = d.options.Store.Pull(ctx, pull, d.Missing(), nil)
			fetchAt, wait = time.Now().Add(wait), min(2*wait, lastRefetch)
		}
		d.start() // the user may have mended it meanwhile
		why := d.model.Load().why
		if why == nil || ctx.Err() != nil {
			return
		}
		if len(d.Missing()) > 0 {
			why = cmp.Or(fetchErr, why)
		}
		if why.Error() != reported {
			reported = why.Error()
			failed(why)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookEvery):
		}
	}
}

// Started reports whether the model tier has a worker, or is off.
func (d *Detector) Started() bool { return d.model.Load().why == nil }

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
		switch {
		case err == nil && surface == flow.Instructions || errors.Is(err, classifier.ErrBudget):
		case err == nil:
			l.failing.Store(false)
		case !l.options.Lenient():
			err = fmt.Errorf("%w: %w", flow.ErrNotReady, err)
		default:
			if !l.failing.Swap(true) {
				l.options.Degraded(err)
			}
			err = nil
		}
		return verdict, err
	}
	verdict, err := l.builtin().Scan(surface, text)
	if m.why != nil && surface != flow.Instructions && l.options.Settings.ModelFor(surface) != config.ModelOff && !l.options.Lenient() {
		err = fmt.Errorf("%w: %w", flow.ErrNotReady, m.why)
	}
	return verdict, err
}
