package supply

import (
	"hash/maphash"
	"net/url"
	"strings"
	"sync"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/service/registry"
)

// maxKeys is the size at which the older half of the catalog is forgotten, to be looked up again if need be.
const maxKeys = 300_000

// A catalog holds what listings have said, by digests whose seed nobody else knows.
type catalog struct {
	seed          maphash.Seed
	mu            sync.Mutex
	recent, older map[uint64]*entry
}

// An entry is a release, or anything else that a registry has pointed to.
type entry struct {
	*origin
	version, file string
	date          time.Time
}

// An origin is what the entries of one listing share.
type origin struct {
	index    *index
	route    registry.Route // but for the version and the file
	spelling string         // the registry's own, of the name
	files    flow.Target    // where its archives are, if it says
}

type (
	releaseKey struct {
		indexKey
		name, version, file string
	}
	linkKey struct {
		target      flow.Target
		path, query string
	}
	// A sourceKey is a listing that has been read. Its entry's date says when.
	sourceKey struct {
		indexKey
		path string
	}
	// A factKey is in the catalog if its fact holds of the package.
	factKey struct {
		indexKey
		name string
		fact fact
	}
	fact int
)

const (
	fetched   fact = iota // an archive of it has passed
	openToAll             // its registry shows it with no log-in
	listed                // the entry is one of its releases
	named                 // the client has asked the registry about it, and not only for an archive
)

func newCatalog() *catalog { return &catalog{seed: maphash.MakeSeed(), recent: map[uint64]*entry{}} }

func find[K comparable](c *catalog, key K) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.at(maphash.Comparable(c.seed, key))
}

func put[K comparable](c *catalog, key K, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom()
	c.recent[maphash.Comparable(c.seed, key)] = e
}

func (c *catalog) at(digest uint64) *entry {
	if e := c.recent[digest]; e != nil {
		return e
	}
	return c.older[digest]
}

func (c *catalog) makeRoom() {
	if len(c.recent) >= maxKeys {
		c.recent, c.older = map[uint64]*entry{}, c.recent
	}
}

// releaseOf goes by the file where there is one, since its name holds the version.
func releaseOf(in *index, name, version, file string) releaseKey {
	if file != "" {
		version = ""
	}
	return releaseKey{in.indexKey, name, version, file}
}

// learn takes in a listing that was read at page.
func (c *Call) learn(name string, listing *registry.Listing, page *url.URL) {
	g, in := c.guard, c.index
	in.answered.Store(true)
	in.advised.Store(c.Settings.Advisor != nil && c.public(in.target))
	if listing.Downloads != nil {
		in.config.Store(listing)
		g.noteHost(in, listing.DownloadHost)
	}
	if base, err := page.Parse(listing.Base); err == nil {
		page = base
	}
	from := &origin{index: in, route: registry.Route{Kind: registry.Archive, Name: name}, spelling: listing.Name}
	entries, links := make([]entry, len(listing.Releases)), make([]uint64, len(listing.Releases))
	seed := g.catalog.seed
	var target flow.Target
	host := "" // as the last address spelled it
	for i, release := range listing.Releases {
		entries[i] = entry{from, release.Version, release.File, release.Published}
		address, _, _ := strings.Cut(release.URL, "#")
		// Most addresses are at the host of the one before, and need no parsing.
		if path, ok := strings.CutPrefix(address, host); ok && host != "" && strings.HasPrefix(path, "/") && !strings.Contains(path, "%") && !strings.Contains(path, "?") {
			links[i] = maphash.Comparable(seed, linkKey{target, path, ""})
			continue
		}
		link, err := url.Parse(address)
		if err != nil || address == "" {
			continue
		}
		if !link.IsAbs() {
			link = page.ResolveReference(link)
		}
		if spelled := link.Scheme + "://" + link.Host; spelled != host {
			host = spelled
			target, _ = flow.TargetOf(link) // no request has the zero target
			g.noteHost(in, target)
		}
		links[i] = maphash.Comparable(seed, linkKey{target, link.Path, link.RawQuery})
	}
	from.files = target
	if g.catalog.add(entries, links); len(entries) > 0 {
		put(g.catalog, factKey{in.indexKey, name, listed}, &entries[0])
	}
}

// add takes in releases, each with the digest of its address or 0.
func (c *catalog) add(entries []entry, links []uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom()
	for i := range entries {
		e := &entries[i]
		in, name := e.index, e.route.Name
		c.keepYounger(releaseOf(in, name, e.version, e.file), e)
		if e.file != "" { // a lockfile names only the version
			c.keepYounger(releaseOf(in, name, e.version, ""), e)
		}
		if links[i] != 0 {
			c.link(links[i], e)
		}
	}
}

// link leaves an address with the index that can say most of it, since one index may point at another's files.
func (c *catalog) link(digest uint64, e *entry) {
	if held := c.at(digest); held != nil && held.index != e.index && held.weight() > e.weight() {
		e = held
	}
	c.recent[digest] = e
}

func (e *entry) weight() (weight int) {
	for _, so := range []bool{e.index.vouched, !e.date.IsZero(), e.index.advised.Load()} { // the weightiest first
		if weight *= 2; so {
			weight++
		}
	}
	return weight
}

// keepYounger lets no listing make a release older, or undated.
func (c *catalog) keepYounger(key releaseKey, e *entry) {
	digest := maphash.Comparable(c.seed, key)
	if known := c.at(digest); known != nil && known.date.After(e.date) {
		e = known
	}
	c.recent[digest] = e
}

// follow takes in a redirect, whose target then counts as the same request.
func (g *Guard) follow(in *index, route registry.Route, from *url.URL, location string) *url.URL {
	link, err := from.Parse(location)
	if err != nil || location == "" {
		return nil
	}
	target, err := flow.TargetOf(link)
	if err != nil {
		return nil
	}
	g.noteHost(in, target)
	c := g.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom()
	c.link(maphash.Comparable(c.seed, linkKey{target, link.Path, link.RawQuery}), &entry{origin: &origin{index: in, route: route}, version: route.Version, file: route.File})
	return &url.URL{Scheme: target.Scheme(), Host: target.String(), Path: link.Path, RawPath: link.RawPath, RawQuery: link.RawQuery}
}
