package supply

import (
	"errors"
	"slices"
	"strings"
	"time"

	"drawbar/internal/depends"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/service/call"
	"drawbar/internal/service/registry"
)

const (
	maxAudit  = 8 << 20
	maxProbed = 64
	probeWait = 150 * time.Millisecond
)

var (
	errAmbiguous = errors.New("servers differ on what such a path names")
	// plainVersion leaves little room for a message.
	plainVersion = lazy.Regexp(`^(latest|v?\d[\w.!+-]{0,63})?$`)
)

// Facts returns what can be said before anything is sent.
func (c *Call) Facts() flow.Supply {
	r, at, route := c.Request, c.index.target, c.Route
	facts := flow.Supply{
		Ecosystem: c.index.ecosystem, Registry: at, Name: route.Name,
		Named: c.Vouched && (r.Target.Host == at.Host || r.Target.Loopback() && at.Loopback()),
	}
	if !c.linked && registry.Fetches(r) && registry.Ambiguous(r.URL.Path) {
		facts.Unread = errAmbiguous
	}
	newRoot := c.guessed && c.index.root != c.Format.Root("") && !c.index.answered.Load()
	switch {
	case !c.linked && (r.URL.RawQuery != "" || !plainVersion().MatchString(route.Version) || newRoot):
		facts.Name, facts.Unfamiliar = "", true
	case route.Kind == registry.Fixed && r.Length != 0:
		facts.Audit, facts.Unfamiliar = true, !c.auditsFamiliar()
	case route.Kind == registry.Fixed || route.Kind == registry.Config:
	default:
		facts.Unfamiliar = route.Name == "" || !route.Stock && !c.familiar()
	}
	return facts
}

// dependsOn reports whether the project had a package at the start, or has installed and named it since.
func (c *Call) dependsOn(name string) bool {
	ecosystem, project := c.index.ecosystem, c.guard.Project
	return project.AtStart().Depends(ecosystem, name) ||
		find(c.guard.catalog, factKey{c.index.indexKey, name, fetched}) != nil && project.Now().Depends(ecosystem, name)
}

// familiar reports whether the call is about a dependency. The go command also tries
// each start of a module's path, which says nothing that the whole does not.
func (c *Call) familiar() bool {
	ecosystem, name := c.index.ecosystem, c.Route.Name
	below := func(pin depends.Pin) bool {
		rest, ok := strings.CutPrefix(pin.Name, name)
		return ok && strings.HasPrefix(rest, "/")
	}
	return c.dependsOn(name) || ecosystem == "go" && c.Route.Kind != registry.Archive && slices.ContainsFunc(c.guard.Project.AtStart().Pins(ecosystem), below)
}

// auditsFamiliar reports whether the body is npm's list of versions by name, and has no new name.
func (c *Call) auditsFamiliar() bool {
	var versions map[string][]string
	if call.JSON(c.Request, maxAudit, &versions) != nil {
		return false
	}
	for name, listed := range versions {
		if !c.dependsOn(name) || slices.ContainsFunc(listed, func(v string) bool { return !plainVersion().MatchString(v) }) {
			return false
		}
	}
	return true
}

// Sought returns the path that the go command is after. It asks for every start of that path
// at once, so this waits a moment for the others.
func (c *Call) Sought() string {
	g, name := c.guard, c.Route.Name
	if c.index.ecosystem != "go" {
		return name
	}
	g.mu.Lock()
	g.probed = append(g.probed[max(0, len(g.probed)-maxProbed):], name)
	g.mu.Unlock()
	time.Sleep(probeWait)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, other := range g.probed {
		if strings.HasPrefix(other, name+"/") {
			name = other
		}
	}
	return name
}
