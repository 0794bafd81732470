package advisory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
)

const (
	// answerLifetime is how long a new report of malware can go unseen.
	answerLifetime = 15 * time.Minute
	// A record is cached under its modification time, so an edit shows with the next answer.
	recordLifetime = 7 * 24 * time.Hour
	recordsAtOnce  = 16
)

// Options configure a [Client].
type Options struct {
	URL       *url.URL // the API's root, without /v1; nil is OSV's own
	Transport http.RoundTripper
	CacheDir  string // made on first use and shared by runs; "" caches nothing
}

// Client looks packages up. It is safe for concurrent use, and needs no closing.
type Client struct {
	api     api
	cache   cache
	batcher batcher
	outage  outage
	reading singleflight.Group
	turns   chan struct{}
}

// New returns a client. It touches neither disk nor network until [Client.Check].
func New(o Options) *Client {
	base := cmp.Or(o.URL, &url.URL{Scheme: "https", Host: "api.osv.dev"})
	c := &Client{api: api{base, o.Transport}, cache: cache{o.CacheDir, base.String()}, turns: make(chan struct{}, recordsAtOnce)}
	c.batcher = batcher{search: c.search, turns: make(chan struct{}, batchesAtOnce), asked: map[query]*batch{}}
	return c
}

// Check returns the advisories against p, malware first and then by severity.
// Concurrent calls share requests. An error means that the list may lack some;
// those that come with it are known all the same, from earlier answers or in part.
func (c *Client) Check(ctx context.Context, p Package) ([]Advisory, error) {
	q, err := p.query()
	if err != nil {
		return nil, err
	}
	hits, searchErr := c.hits(ctx, q)
	found, readErr := c.readAll(ctx, q.Package, hits)
	if err := cmp.Or(searchErr, readErr); err != nil {
		return fold(found), fmt.Errorf("ask OSV at %s: %w", c.api.base.Host, err)
	}
	return fold(found), nil
}

// CheckAll is [Client.Check] for each package, in one batch where they fit, with the first error.
func (c *Client) CheckAll(ctx context.Context, packages []Package) ([][]Advisory, error) {
	found := make([][]Advisory, len(packages))
	var group errgroup.Group
	group.SetLimit(maxBatch)
	for i, p := range packages {
		group.Go(func() (err error) {
			found[i], err = c.Check(ctx, p)
			return err
		})
	}
	return found, group.Wait()
}

// hits returns those of the last answer, however old, along with an error.
func (c *Client) hits(ctx context.Context, q query) ([]hit, error) {
	known := load[[]hit](c.cache, q)
	if known.fresh(answerLifetime) {
		return known.Value, nil
	}
	if err := c.outage.err(); err != nil {
		return known.Value, err
	}
	hits, err := c.batcher.ask(ctx, q)
	if err != nil {
		return known.Value, err
	}
	return hits, nil
}

func (c *Client) search(queries []query) (map[query][]hit, error) {
	if err := c.outage.err(); err != nil {
		return nil, err
	}
	hits, err := c.api.search(context.Background(), queries)
	if err != nil {
		c.outage.begin(err)
		return nil, err
	}
	for _, q := range queries {
		store(c.cache, q, hits[q])
	}
	return hits, nil
}

func (c *Client) readAll(ctx context.Context, p osvPackage, hits []hit) ([]Advisory, error) {
	var (
		group errgroup.Group
		mu    sync.Mutex
		found []Advisory
	)
	group.SetLimit(recordsAtOnce)
	for _, h := range hits {
		group.Go(func() error {
			read, err := c.read(ctx, recordKey{p, h})
			if err != nil && isMalwareID(h.ID) {
				read = []Advisory{{ID: h.ID, Malware: true}}
			}
			mu.Lock()
			defer mu.Unlock()
			found = append(found, read...)
			return err
		})
	}
	err := group.Wait()
	return found, err
}

type recordKey struct {
	Package osvPackage
	Hit     hit
}

func (c *Client) read(ctx context.Context, key recordKey) ([]Advisory, error) {
	known := load[[]Advisory](c.cache, key)
	if known.fresh(recordLifetime) {
		return known.Value, nil
	}
	if err := ctx.Err(); err != nil {
		return known.Value, err
	}
	select {
	case result := <-c.reading.DoChan(key.Hit.ID, func() (any, error) { return c.fetch(key.Hit.ID) }):
		if result.Err != nil {
			return known.Value, result.Err
		}
		found := result.Val.(*record).about(key.Package)
		store(c.cache, key, found)
		return found, nil
	case <-ctx.Done():
		return known.Value, ctx.Err()
	}
}

func (c *Client) fetch(id string) (*record, error) {
	c.turns <- struct{}{}
	defer func() { <-c.turns }()
	if err := c.outage.err(); err != nil {
		return nil, err
	}
	r, err := c.api.record(context.Background(), id)
	if _, down := errors.AsType[unavailable](err); down {
		c.outage.begin(err)
	}
	return r, err
}
