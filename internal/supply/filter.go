package supply

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/service/registry"
)

const maxRounds = 12 // of look-ups, for a listing that has no dates

// Filters reports whether the reply is for [Call.Filter].
func (c *Call) Filters() bool { return c.Route.Kind.Listed() && c.Request.Method == http.MethodGet }

// Prepare returns the headers with which to ask for a listing. It comes whole and with its dates,
// since the client's own copy may be from before a version was hidden, or after.
func (c *Call) Prepare(header http.Header) http.Header {
	header = header.Clone()
	for _, name := range []string{"If-None-Match", "If-Modified-Since", "Range", "If-Range"} {
		header.Del(name)
	}
	if !c.aged() {
		return header
	}
	if accept := c.Format.Accept(header.Get("Accept")); accept != "" {
		header.Set("Accept", accept)
	}
	if sources := c.Format.Sources(c.index.root, c.Route.Name, ""); len(sources) > 1 && c.index.fallback.Load() > 0 {
		go c.load(context.Background(), sources[1]) //nolint:errcheck // whoever needs it asks again
	}
	return header
}

func (c *Call) aged() bool {
	return c.Route.Kind != registry.Config && !c.Route.Toolchain && c.Rules.Supply.Ages(c.index.ecosystem, c.Route.Name, "")
}

// Follow notes where a reply redirects to.
func (c *Call) Follow(reply *http.Response) {
	if reply.StatusCode/100 == 3 && (c.Route.Name != "" || c.Route.Kind != registry.Other) {
		c.guard.follow(c.index, c.Route, c.address(), reply.Header.Get("Location"))
	}
}

// Filtered is what came of a listing.
type Filtered struct {
	Hidden []flow.Package
	// Emptied says that nothing is left to choose, so that the reply must not be passed on.
	Emptied bool
}

// Filter takes the young versions out of a successful, decoded reply. After an error the reply must not be passed on.
func (c *Call) Filter(ctx context.Context, reply *http.Response) (result Filtered, err error) {
	if reply.StatusCode != http.StatusOK {
		return result, fmt.Errorf("its listing came with status %d", reply.StatusCode)
	}
	doc, err := c.guard.read(c.index, c.Route, reply)
	switch {
	case err != nil && doc != nil && c.Route.Kind != registry.Config && !c.aged(): // there is nothing to check it for
		setBody(reply, doc.content)
		return result, nil
	case err != nil && doc != nil:
		return result, fmt.Errorf("its listing is malformed: %w", err)
	case err != nil:
		return result, fmt.Errorf("its listing could not be read: %w", err)
	}
	c.learn(c.Route.Name, doc.Listing, c.address())
	if setBody(reply, doc.content); !c.aged() {
		return result, nil
	}
	c.noteSource()
	veil := c.veil(ctx, doc.Listing)
	if !slices.ContainsFunc(veil.Marks, func(mark registry.Mark) bool { return mark != registry.Shown }) {
		return result, nil
	}
	for i, mark := range veil.Marks {
		if mark == registry.Hidden {
			result.Hidden = append(result.Hidden, c.describe(doc.Releases[i]))
		}
	}
	// A cache would go on hiding a version once it is old enough, or showing one that is no longer pinned.
	for _, name := range []string{"Etag", "Last-Modified", "Expires", "Accept-Ranges", "Content-Md5", "Content-Digest", "Repr-Digest", "X-Checksum-Sha1", "X-Checksum-Sha256", "X-Checksum-Md5"} {
		reply.Header.Del(name)
	}
	reply.Header.Set("Cache-Control", "no-store")
	if doc.Edit != nil {
		edits := doc.Edit(veil)
		setBody(reply, registry.Apply(doc.content, edits)...)
		result.Emptied = len(edits) > 0 && len(result.Hidden) == len(veil.Marks)
	} else if result.Hidden != nil {
		older, err := c.standIn(ctx, result.Hidden[0].Version)
		setBody(reply, older)
		result.Emptied = err != nil
	}
	return result, nil
}

// noteSource saves a look-up of the listing that the client has just asked for.
func (c *Call) noteSource() {
	for _, source := range c.Format.Sources(c.index.root, c.Route.Name, c.Route.Version) {
		best, _, _ := strings.Cut(source.Accept, ",")
		if registry.Tidy(c.index.address(source.Path).Path) == c.path && strings.Contains(c.Format.Accept(c.Request.Header.Get("Accept")), best) {
			c.guard.noteRead(c.index, source)
		}
	}
}

func (c *Call) describe(release registry.Release) flow.Package {
	return flow.Package{Name: c.Route.Name, Version: release.Version, Published: release.Published}
}

// veil dates the listing's releases, and has policy's rule say which are young.
func (c *Call) veil(ctx context.Context, listing *registry.Listing) registry.Veil {
	g, releases, rules, now := c.guard, listing.Releases, c.Rules.Supply, c.guard.Now()
	marks, tried, files := make([]registry.Mark, len(releases)), make([]bool, len(releases)), sync.OnceValue(g.Project.Now)
	for round := 0; ; round++ {
		undated := -1
		for i := range releases {
			release := &releases[i]
			if release.Published.IsZero() {
				if e := find(g.catalog, releaseOf(c.index, c.Route.Name, release.Version, release.File)); e != nil {
					release.Published = e.date
				}
			}
			if release.Published.IsZero() {
				undated = i
			} else if rules.Young(c.index.ecosystem, c.describe(*release), now) {
				marks[i] = registry.Hidden
				if _, ok := files().Pinned(c.index.ecosystem, c.Route.Name, release.Version); ok {
					marks[i] = registry.Pinned
				}
			}
		}
		var wanted []int
		if listing.Wanted != nil && round < maxRounds {
			wanted = listing.Wanted(marks, tried)
		} else if round == 0 && undated >= 0 {
			wanted = []int{undated} // its source dates the others too
		}
		if len(wanted) == 0 {
			return registry.Veil{Marks: marks, Request: c.Request, Why: func(i int) string { return rules.TooYoung(c.describe(releases[i]), now) }}
		}
		var lookUps sync.WaitGroup
		for _, i := range wanted {
			tried[i] = true
			lookUps.Go(func() { c.lookUp(ctx, c.Route.Name, releases[i].Version, releases[i].File) })
		}
		lookUps.Wait()
	}
}

func setBody(reply *http.Response, pieces ...[]byte) {
	reply.ContentLength = 0
	for _, piece := range pieces {
		reply.ContentLength += int64(len(piece))
	}
	reply.Header.Set("Content-Length", strconv.FormatInt(reply.ContentLength, 10))
	buffers := net.Buffers(pieces)
	_ = reply.Body.Close()
	reply.Body = io.NopCloser(&buffers)
}
