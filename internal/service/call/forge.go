package call

import (
	"slices"

	"drawbar/internal/flow"
)

// A Forge serves git beside its own API and site. It has the Inspect and Refuse of a [flow.Service].
type Forge struct {
	Git flow.Service
	// Handler says who takes a request that looks like git's.
	Handler func(*flow.Request) Handler
	// InspectOwn and RefuseOwn are for all that is not git's.
	InspectOwn func(*flow.Request) []flow.Operation
	RefuseOwn  func(r *flow.Request, message string) flow.Reply
}

// A Handler is the part of a forge that takes a request.
type Handler int

// Git's words are legal names for a file or a branch, so a path may not tell. Both are then asked.
const (
	GitOrForge Handler = iota
	GitAlone
	ForgeAlone
)

func (f Forge) handler(r *flow.Request) Handler {
	if f.Git.Match(r) == flow.NoMatch {
		return ForgeAlone
	}
	return f.Handler(r)
}

// Inspect implements [flow.Service].
func (f Forge) Inspect(r *flow.Request) []flow.Operation {
	switch f.handler(r) {
	case GitAlone:
		return f.Git.Inspect(r)
	case ForgeAlone:
		return f.InspectOwn(r)
	default:
		return slices.Concat(f.Git.Inspect(r), f.InspectOwn(r))
	}
}

// Refuse implements [flow.Service].
func (f Forge) Refuse(r *flow.Request, message string) flow.Reply {
	if f.handler(r) == ForgeAlone {
		return f.RefuseOwn(r, message)
	}
	return f.Git.Refuse(r, message)
}

var gitRoutes = Routes{"git-upload-pack|git-receive-pack|git-upload-archive", "info/refs", "info/lfs/**"}

// AtRepository reports whether segments are a repository's name, in one of the
// given forms, and then git's own part of the path.
func AtRepository(segments []string, names ...Route) bool {
	return Tidy(segments) && slices.ContainsFunc(names, func(name Route) bool {
		rest, ok := name.Cut(segments)
		return ok && gitRoutes.Match(rest)
	})
}
