package console

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"drawbar/internal/config"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// recentRuns is how far back the record is searched for workspaces that the settings do not name.
const recentRuns = 1000

type workspace struct {
	Path  string `json:"path"`
	Named bool   `json:"named"` // in the settings
}

// knownWorkspaces lists those of recent runs, the latest first, and then the rest of the settings'.
func (c *Console) knownWorkspaces(ctx context.Context) ([]workspace, error) {
	named, broken := config.Workspaces(c.Settings)
	runs, err := c.Record.Runs(ctx, trace.Page{Limit: recentRuns})
	var paths []string
	for _, run := range runs {
		paths = append(paths, run.Workspace)
	}
	all, seen := []workspace{}, map[string]bool{"": true}
	for _, path := range append(paths, named...) {
		if !seen[path] {
			seen[path], all = true, append(all, workspace{path, slices.Contains(named, path)})
		}
	}
	return all, errors.Join(broken, err)
}

func (c *Console) workspaces(r *http.Request) (any, error) {
	all, _ := c.knownWorkspaces(r.Context()) // broken settings are reported with each workspace
	return map[string]any{"workspaces": all, "file": c.Settings.File, "home": c.Settings.Home}, nil
}

// sourceFor takes "" for the settings of all workspaces.
func (c *Console) sourceFor(ctx context.Context, path string) (config.Source, error) {
	source := c.Settings
	if source.Workspace = path; path == "" {
		return source, nil
	}
	all, err := c.knownWorkspaces(ctx)
	if slices.ContainsFunc(all, func(w workspace) bool { return w.Path == path }) {
		return source, nil
	}
	return source, statusError{http.StatusNotFound, errors.Join(errors.New("no recent run and no setting names that workspace"), err)}
}

type setting struct {
	Key     string        `json:"key"`
	Value   string        `json:"value"`
	Choices []string      `json:"choices"`
	Allowed []string      `json:"allowed"`
	Own     string        `json:"own"`
	From    config.Origin `json:"from"`
	Floor   string        `json:"floor"`
}

type guardedHost struct {
	Host    string      `json:"host"`
	Service string      `json:"service"`
	Mode    policy.Mode `json:"mode,omitempty"` // its own, which outranks the service's
}

func (c *Console) settings(r *http.Request) (any, error) {
	source, err := c.sourceFor(r.Context(), r.URL.Query().Get("workspace"))
	if err != nil {
		return nil, err
	}
	return c.describe(source)
}

func (c *Console) describe(source config.Source) (any, error) {
	loaded, err := config.Load(source)
	if err != nil {
		return nil, conflict(err)
	}
	inspected, err := config.Inspect(source)
	if err != nil {
		return nil, conflict(err)
	}
	settings, hosts := []setting{}, []guardedHost{}
	for _, s := range inspected {
		settings = append(settings, setting{s.Key, s.Value, list(s.Choices), list(s.Allowed), s.Own, s.From, s.Floor})
	}
	endpoints, hostless := c.Guarded(source.Workspace, loaded)
	for _, e := range endpoints {
		hosts = append(hosts, guardedHost{e.Host.String(), e.Service, e.Mode})
	}
	return map[string]any{"settings": settings, "hosts": hosts, "hostless": list(hostless)}, nil
}

type setOrder struct {
	Workspace string `json:"workspace"`
	Key       string `json:"key"`
	Value     string `json:"value"` // "" goes back to what is inherited
}

func (c *Console) set(ctx context.Context, order setOrder) (any, error) {
	source, err := c.sourceFor(ctx, order.Workspace)
	if err != nil {
		return nil, err
	}
	switch err := config.Set(source, order.Key, order.Value); {
	case errors.Is(err, config.ErrChoice):
		return nil, badRequest("%w", err)
	case err != nil:
		return nil, conflict(err)
	}
	return c.describe(source)
}
