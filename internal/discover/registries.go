package discover

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"sync"

	"drawbar/internal/flow"
)

// Registries knows the package registries that the user's own tools name. It is
// safe for concurrent use.
type Registries struct {
	answers func() []*answer // one a tool
}

type answer struct {
	ready      chan struct{}
	registries []registry
}

// A registry is the part of a host that one tool reads packages from.
type registry struct {
	base
	only   *regexp.Regexp // if set, the paths that count
	audits bool           // it answers npm's audit
}

// NewRegistries asks nothing yet. The tools are asked on the first need, all at once.
func NewRegistries(h Host) *Registries {
	return &Registries{answers: sync.OnceValue(func() []*answer {
		var answers []*answer
		// The quickest come first, so that a match does not wait for the rest.
		for _, ask := range []func(Host) []registry{askVariables, askCargo, askGo, askNPM, askPip} {
			a := &answer{ready: make(chan struct{})}
			answers = append(answers, a)
			go func() {
				defer close(a.ready)
				a.registries = ask(h)
			}()
		}
		return answers
	})}
}

// Reads reports whether req is a plain read of one of the registries. It may wait
// for the tools, and says no if ctx ends first. A tool that is missing or fails names none.
func (r *Registries) Reads(ctx context.Context, req *flow.Request) bool {
	fetches := (req.Method == http.MethodGet || req.Method == http.MethodHead) && req.Length == 0
	audits := req.Method == http.MethodPost && npmAudit.MatchString(req.URL.Path)
	if !fetches && !audits || req.Upgrade() != "" {
		return false
	}
	for _, a := range r.answers() {
		select {
		case <-a.ready:
		case <-ctx.Done():
			return false
		}
		if slices.ContainsFunc(a.registries, func(known registry) bool { return known.serves(req) }) {
			return true
		}
	}
	return false
}

// npmAudit matches the POST with which every `npm install` asks for advisories.
var npmAudit = regexp.MustCompile(`/-/npm/v1/security/(advisories/bulk|audits/quick)$`)

func (r registry) serves(req *flow.Request) bool {
	path := req.URL.Path
	if req.Target != r.target || !below(path, r.path) {
		return false
	}
	if req.Method == http.MethodPost {
		return r.audits && npmAudit.FindString(path) == path[len(r.path):]
	}
	return r.only == nil || r.only.MatchString(path)
}

// registriesAt skips what is not an HTTP URL, such as "direct" or a folder.
func registriesAt(urls ...string) []registry {
	var registries []registry
	for _, text := range urls {
		if b, err := parseBase(text); err == nil {
			registries = append(registries, registry{base: b})
		}
	}
	return registries
}
