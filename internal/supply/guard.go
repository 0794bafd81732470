// Package supply finds out what a request to a package registry would get: which package, how
// old, and what is known against it. It hides from listings what policy holds too young.
// It sends nothing itself, but through the [Fetch] that the gate lends it. Start with [New].
package supply

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"drawbar/internal/advisory"
	"drawbar/internal/depends"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/registry"
)

const (
	maxIndexes  = 256
	maxSurveys  = 16
	maxPorts    = 16
	maxKept     = 4096
	maxProblems = 32
)

// Options is what a guard works with for a whole run.
type Options struct {
	// Formats has those with the most telling paths first.
	Formats  []registry.Format
	Tools    Tools
	Project  *depends.Project
	Now      func() time.Time
	SpoolDir string
}

// Tools knows the registries that the user's own tools name.
type Tools interface {
	// Known returns those that can be had without running anything more.
	Known() []registry.Place
	// Ask runs the tools of these ecosystems, once, and waits for them or for ctx.
	Ask(ctx context.Context, ecosystems ...string)
	// Mentions reports whether a tool's settings seem to name t.
	Mentions(t flow.Target) bool
	// Public reports whether t is the registry that the ecosystem's tool has built in.
	Public(ecosystem string, t flow.Target) bool
}

// Settings is what may change during a run.
type Settings struct {
	Advisor Advisor    // nil unless advisories are on
	Public  flow.Hosts // registries whose packages may be named to it, besides the built-in ones
	Private policy.Packages
}

// An Advisor looks advisories up, as [advisory.Client] does.
type Advisor interface {
	CheckAll(ctx context.Context, packages []advisory.Package) ([][]advisory.Advisory, error)
}

// Fetch sends a GET of our own, if policy allows it with no question. The reply's body is decoded.
// Unless it is anonymous, it has the client's log-in at the client's host.
type Fetch func(u *url.URL, accept string, anonymous bool) (*http.Response, error)

// A Guard remembers what the registries have said in one run. It is safe for concurrent use.
type Guard struct {
	Options
	catalog *catalog
	indexes *lru.Cache[indexKey, *index]
	surveys *lru.Cache[surveyKey, *survey]
	kept    *lru.Cache[sourceKey, []byte] // what our look-ups read of single Go versions
	loading singleflight.Group
	large   chan struct{} // one for each large listing that is being read

	mu         sync.Mutex
	ports      map[flow.Target]bool
	onLoopback func(flow.Target)
	probed     []string // the last modules that [Call.Sought] was asked about
	reported   []string // what [Call.Problems] has returned
}

// New returns a guard that has seen nothing.
func New(options Options) *Guard {
	g := &Guard{Options: options, catalog: newCatalog(), large: make(chan struct{}, maxLarge), ports: map[flow.Target]bool{}}
	g.indexes, _ = lru.New[indexKey, *index](maxIndexes) // fails only for a size below 1
	g.surveys, _ = lru.New[surveyKey, *survey](maxSurveys)
	g.kept, _ = lru.New[sourceKey, []byte](maxKept)
	return g
}

// OnLoopback has open called when a registry on loopback first points at another port of this machine.
func (g *Guard) OnLoopback(open func(flow.Target)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.onLoopback = open
}

func (g *Guard) noteHost(from *index, t flow.Target) {
	if !from.vouched || t == from.target || !t.Loopback() || !from.target.Loopback() {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.ports[t] && len(g.ports) < maxPorts && g.onLoopback != nil {
		g.ports[t] = true
		g.onLoopback(t)
	}
}

type indexKey struct {
	ecosystem string
	target    flow.Target
	root      string
	vouched   bool // the user's tools or settings name it
}

// An index is one registry, and what it has shown of itself.
type index struct {
	indexKey
	format registry.Format
	config atomic.Pointer[registry.Listing]

	answered atomic.Bool  // it has given a listing
	loggedIn atomic.Bool  // a request to it has had a log-in
	advised  atomic.Bool  // advisories are on for its packages
	misses   atomic.Int32 // of archives that came before their listing
	// fallback counts up when a format's second source of dates has them, and down when it has not.
	fallback atomic.Int32
}

func (g *Guard) indexAt(format registry.Format, target flow.Target, root string, vouched bool) *index {
	fresh := &index{indexKey: indexKey{format.Name(), target, root, vouched}, format: format}
	if known, ok, _ := g.indexes.PeekOrAdd(fresh.indexKey, fresh); ok {
		g.indexes.Get(fresh.indexKey) // to keep it
		return known
	}
	return fresh
}

func (g *Guard) format(ecosystem string) registry.Format {
	for _, format := range g.Formats {
		if format.Name() == ecosystem {
			return format
		}
	}
	return nil
}

func (in *index) address(escapedPath string) *url.URL {
	path, _ := url.PathUnescape(escapedPath) // a format's sources are well formed
	return &url.URL{Scheme: in.target.Scheme(), Host: in.target.String(), Path: path, RawPath: escapedPath}
}
