package console

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"drawbar/internal/config"
	"drawbar/internal/models"
)

// Models is what `drawbar models` works with.
type Models struct {
	Store    *models.Store
	Settings config.Detect
	Client   *http.Client
	Tier     string // a sentence on what the settings and the store come to
}

func (c *Console) models(*http.Request) (any, error) {
	pull := c.puller.status() // first, so that a pull is not seen to end before its models are listed
	m, err := c.Models()
	if err != nil {
		return nil, err
	}
	entries, err := m.Store.List(m.Settings)
	plan, broken := m.Store.Resolve(m.Settings)
	return map[string]any{
		"entries": list(entries), "tier": m.Tier, "pull": pull, "problem": problem(err),
		"lacking": broken == nil && len(models.Needs(m.Settings)) > 0 && (!plan.Enabled || len(plan.Missing) > 0),
	}, nil
}

// A modelOrder names a model. For a pull, "" is all that the settings need.
type modelOrder struct {
	Name string `json:"name"`
}

func (c *Console) prepare(ctx context.Context, order modelOrder) (*models.Job, error) {
	m, err := c.Models()
	if err != nil {
		return nil, err
	}
	names := models.Needs(m.Settings)
	if order.Name != "" {
		name, err := models.ParseName(strings.TrimSpace(order.Name))
		if err != nil {
			return nil, badRequest("%w", err)
		}
		names = []models.Name{name}
	}
	job, err := m.Store.Prepare(ctx, models.Options{Client: m.Client}, names)
	return job, conflict(err)
}

// planPull states the sizes and hosts, for the person to agree to.
func (c *Console) planPull(ctx context.Context, order modelOrder) (any, error) {
	job, err := c.prepare(ctx, order)
	if err != nil {
		return nil, err
	}
	parts := []map[string]any{}
	for _, p := range job.Parts() {
		parts = append(parts, map[string]any{
			"name": p.Name, "version": p.Version, "installed": p.Installed, "from": p.From, "download": p.Download, "disk": p.Disk,
		})
	}
	return parts, nil
}

func (c *Console) startPull(ctx context.Context, order modelOrder) (any, error) {
	job, err := c.prepare(ctx, order)
	if err != nil {
		return nil, err
	}
	return order, conflict(c.puller.start(job))
}

func (c *Console) cancelPull(context.Context, struct{}) (any, error) {
	c.puller.cancel()
	return c.puller.status(), nil
}

func (c *Console) removeModel(_ context.Context, order modelOrder) (any, error) {
	name, err := models.ParseName(order.Name)
	if err != nil {
		return nil, badRequest("%w", err)
	}
	m, err := c.Models()
	if err != nil {
		return nil, err
	}
	freed, err := m.Store.Remove(name)
	return map[string]int64{"freed": freed}, conflict(err)
}

// A pullStatus is how far the latest pull has come.
type pullStatus struct {
	State string       `json:"state"` // "", "running", "done", "cancelled" or "failed"
	Name  models.Name  `json:"name"`
	Stage models.Stage `json:"stage"`
	Done  int64        `json:"done"`
	Total int64        `json:"total"`
	Error string       `json:"error,omitempty"`
}

// A puller runs one pull at a time, which goes on when the page is closed.
type puller struct {
	mu     sync.Mutex
	latest pullStatus
	stop   func() // returns once the pull has ended
	closed bool
}

func (p *puller) start(job *models.Job) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest.State == "running" || p.closed {
		return errors.New("another download is in progress")
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	p.latest, p.stop = pullStatus{State: "running"}, func() { cancel(); <-ended }
	go func() {
		defer close(ended)
		defer cancel()
		err := job.Run(ctx, func(now models.Progress) {
			p.report(pullStatus{State: "running", Name: now.Name, Stage: now.Stage, Done: now.Done, Total: now.Total})
		})
		switch {
		case err == nil:
			p.report(pullStatus{State: "done"})
		case ctx.Err() != nil:
			p.report(pullStatus{State: "cancelled"})
		default:
			p.report(pullStatus{State: "failed", Error: err.Error()})
		}
	}()
	return nil
}

func (p *puller) report(status pullStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.latest = status
}

func (p *puller) status() pullStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest
}

func (p *puller) cancel() {
	p.mu.Lock()
	stop := p.stop
	p.mu.Unlock()
	if stop != nil {
		stop()
	}
}

func (p *puller) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.cancel()
}
