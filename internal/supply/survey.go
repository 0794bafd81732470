package supply

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"drawbar/internal/depends"
	"drawbar/internal/flow"
)

const (
	surveyWidth = 32 // look-ups at once
	surveyLimit = 2 * time.Minute
	surveyWait  = 10 * time.Second // that a question waits for the rest of its list
	maxSurveyed = 20_000
	// lookAheadAfter tells a whole install from the download of a package or two.
	lookAheadAfter = 4
)

// A survey dates all that one lockfile pins at one registry.
type survey struct {
	pins []depends.Pin
	done chan struct{}
}

type surveyKey struct {
	*index
	files      *depends.Set
	file, host string
}

// lookAhead starts on the dates of a lockfile whose archives are being fetched with no listings,
// so that they do not each wait for one.
func (c *Call) lookAhead() {
	if misses := c.index.misses.Add(1); misses%lookAheadAfter == 0 {
		go c.survey(false)
	}
}

// Alongside returns the other versions that are pinned together with the call's, for one question about them all.
func (c *Call) Alongside(ctx context.Context) (others []flow.Package) {
	s := c.survey(true)
	if s == nil {
		return nil
	}
	select {
	case <-s.done:
	case <-ctx.Done():
	case <-time.After(surveyWait):
	}
	var listed []*flow.Package
	for _, pin := range s.pins {
		name := flow.PackageName(c.index.ecosystem, pin.Name)
		if e := find(c.guard.catalog, releaseOf(c.index, name, pin.Version, "")); e != nil {
			listed = append(listed, &flow.Package{Name: name, Version: pin.Version, Published: e.date, Lockfile: pin.File})
		}
	}
	c.advise(ctx, listed...)
	for _, p := range listed {
		if len(p.Advisories) > 0 || c.Rules.Supply.Young(c.index.ecosystem, *p, c.guard.Now()) {
			others = append(others, *p)
		}
	}
	return others
}

// survey returns nil if the call's version is not pinned.
func (c *Call) survey(asking bool) *survey {
	g, files := c.guard, c.guard.Project.Now()
	own, ok := files.Pinned(c.index.ecosystem, c.Route.Name, c.Route.Version)
	if !ok {
		return nil
	}
	key := surveyKey{c.index, files, own.File, hostOf(own.Source)}
	if asking && c.index.ecosystem == "go" { // whose companions are not the same from one time to the next
		g.surveys.Remove(key)
	}
	if s, ok := g.surveys.Get(key); ok {
		return s
	}
	s := &survey{pins: c.companions(files, own, asking), done: make(chan struct{})}
	if earlier, ok, _ := g.surveys.PeekOrAdd(key, s); ok {
		return earlier
	}
	go func() {
		defer close(s.done)
		ctx, cancel := context.WithTimeout(context.Background(), surveyLimit)
		defer cancel()
		var group errgroup.Group
		group.SetLimit(surveyWidth)
		for _, pin := range s.pins {
			group.Go(func() error {
				if ctx.Err() == nil {
					c.lookUp(ctx, flow.PackageName(c.index.ecosystem, pin.Name), pin.Version, "")
				}
				return nil
			})
		}
		_ = group.Wait() // none fails
	}()
	return s
}

// companions returns the pins that the client would ask this same registry for. It must not learn the names of others.
func (c *Call) companions(files *depends.Set, own depends.Pin, asking bool) []depends.Pin {
	in, host := c.index, hostOf(own.Source)
	// Cargo's source is a name for a registry rather than its address. npm's may be at the index's second host.
	if in.ecosystem != "cargo" && (!c.linked || host != c.Request.Target.Host) && c.foreign(own) {
		return nil
	}
	// GOPRIVATE may be set where only the go command sees it, so we go by the modules that it has named. But if it
	// starts with archives, it names no more while a few wait, and one question must take all that go.mod requires.
	isNamed := func(pin depends.Pin) bool { return find(c.guard.catalog, factKey{in.indexKey, pin.Name, named}) != nil }
	required := in.ecosystem == "go" && asking && in.vouched && !isNamed(own)
	if required {
		c.guard.Tools.Ask(context.Background(), in.ecosystem)
	}
	serves := func(string) bool { return true }
	for _, place := range c.guard.Tools.Known() {
		if place.Ecosystem == in.ecosystem && place.Target == in.target && place.Root == in.root && place.Serves != nil {
			serves = place.Serves
		}
	}
	pins := slices.DeleteFunc(slices.Clone(files.Pins(in.ecosystem)), func(pin depends.Pin) bool {
		switch {
		case path.Dir(pin.File) != path.Dir(own.File):
			return true
		case in.ecosystem == "go":
			return !isNamed(pin) && (!required || path.Ext(pin.File) == ".sum" || !serves(pin.Name))
		case pin.Source != "":
			return hostOf(pin.Source) != cmp.Or(host, in.target.Host) || !in.vouched && host != in.target.Host
		case in.ecosystem == "npm" && host == "" && scopeOf(pin.Name) == scopeOf(own.Name): // the client's settings go by scope
			return false
		}
		// The project's own settings may send a scope elsewhere.
		return !in.vouched || !serves(pin.Name) || scopeOf(pin.Name) != "" && scopeOf(pin.Name) != scopeOf(own.Name)
	})
	return pins[:min(len(pins), maxSurveyed)]
}

func scopeOf(name string) string {
	if scope, _, _ := strings.Cut(name, "/"); strings.HasPrefix(scope, "@") {
		return scope
	}
	return ""
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return u.Hostname()
}
