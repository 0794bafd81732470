package supply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/registry"
)

const (
	maxRedirects = 5
	maxGap       = 200
	maxKeptSize  = 1024
	freshFor     = time.Minute // in which a listing with no date is not asked again
	giveUpAfter  = 3           // packages for which the second source of dates had none

	notListed flow.Gap = "the registry does not list it"
)

var errNotFound = errors.New(string(notListed))

// lookUp returns what the index says of a release, fetching listings only if the catalog has no date for it.
func (c *Call) lookUp(ctx context.Context, name, version, file string) (e *entry, gap flow.Gap) {
	g, in, key := c.guard, c.index, releaseOf(c.index, name, version, file)
	dated := func() bool {
		e = find(g.catalog, key)
		return e != nil && !e.date.IsZero()
	}
	gap = notListed
	for i, source := range c.Format.Sources(in.root, name, version) {
		if dated() || e != nil && g.fresh(in, source) || i > 0 && (e == nil || in.fallback.Load() <= -giveUpAfter) {
			continue
		}
		_, err := c.load(ctx, source)
		switch {
		case i > 0 && dated():
			in.fallback.Store(1 << 20)
		case i > 0:
			in.fallback.Add(-1)
		case err != nil && !errors.Is(err, errNotFound):
			gap = flow.Gap("its listing could not be read: " + plain.Clip(err.Error(), maxGap))
		}
	}
	switch {
	case dated():
		return e, ""
	case e != nil && gap == notListed:
		return e, flow.NoDates
	}
	return e, gap
}

func (g *Guard) fresh(in *index, source registry.Source) bool {
	e := find(g.catalog, sourceKey{in.indexKey, source.Path})
	return e != nil && g.Now().Sub(e.date) < freshFor
}

func (g *Guard) noteRead(in *index, source registry.Source) {
	put(g.catalog, sourceKey{in.indexKey, source.Path}, &entry{date: g.Now()})
}

// Recall returns the reply to the call if a look-up has just had it, or nil. To hide a young Go version
// we read the older one's .info, which is the very thing that the go command asks for next.
func (c *Call) Recall(r *http.Request) *http.Response {
	source := registry.Source{Path: r.URL.RequestURI()}
	content, ok := c.guard.kept.Get(sourceKey{c.index.indexKey, source.Path})
	if !ok || !c.Filters() || r.URL.Host != c.index.target.String() || !c.guard.fresh(c.index, source) {
		return nil
	}
	c.guard.kept.Remove(sourceKey{c.index.indexKey, source.Path})
	reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: http.NoBody, Request: r}
	setBody(reply, content)
	return reply
}

func (in *index) routeOf(source registry.Source) registry.Route {
	return in.format.Route(in.root, registry.Tidy(in.address(source.Path).Path))
}

// load reads a listing into the catalog. Those who want the same one share the request,
// and must not change what they get.
func (c *Call) load(ctx context.Context, source registry.Source) (*document, error) {
	results := c.guard.loading.DoChan(fmt.Sprint(c.index.indexKey, source.Path), func() (doc any, err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("internal error: %v", fault)
			}
		}()
		return c.download(source)
	})
	select {
	case result := <-results:
		doc, _ := result.Val.(*document)
		return doc, result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Call) download(source registry.Source) (*document, error) {
	g, in := c.guard, c.index
	address, route := in.address(source.Path), in.routeOf(source)
	for range maxRedirects {
		reply, err := c.Fetch(address, source.Accept, false)
		if err != nil {
			return nil, err
		}
		if reply.StatusCode == http.StatusOK {
			defer reply.Body.Close()
			doc, err := g.read(in, route, reply)
			if err == nil {
				c.learn(route.Name, doc.Listing, address)
				g.noteRead(in, source)
				if route.Kind == registry.Version && in.ecosystem == "go" && len(doc.content) <= maxKeptSize {
					g.kept.Add(sourceKey{in.indexKey, source.Path}, doc.content)
				}
			}
			return doc, err
		}
		_, _ = io.CopyN(io.Discard, reply.Body, 4096) // so that the connection is kept
		_ = reply.Body.Close()
		if reply.StatusCode == http.StatusNotFound || reply.StatusCode == http.StatusGone {
			g.noteRead(in, source)
			return nil, errNotFound
		}
		if address = g.follow(in, route, address, reply.Header.Get("Location")); address == nil || reply.StatusCode/100 != 3 {
			return nil, fmt.Errorf("the registry answered with status %d", reply.StatusCode)
		}
	}
	return nil, errors.New("the registry redirects too often")
}
