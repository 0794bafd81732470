package advisory

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
)

const (
	maxBatch = 1000 // OSV refuses a longer querybatch
	maxPages = 100
	maxHits  = 10_000
	maxReply = 32 << 20
	// OSV searches for up to 20 seconds before it sends a page.
	requestTimeout = 25 * time.Second
	retryPause     = 250 * time.Millisecond
)

// api speaks https://google.github.io/osv.dev/api/.
type api struct {
	base      *url.URL
	transport http.RoundTripper
}

// hit is all that querybatch tells of a record.
type hit struct {
	ID       string `json:"id"`
	Modified string `json:"modified"`
}

// unavailable is a failure of the service and not of one request.
type unavailable struct{ error }

func (u unavailable) Unwrap() error { return u.error }

// search returns the hits of each query, from all its pages. A page may be empty and not the last.
func (a api) search(ctx context.Context, queries []query) (map[query][]hit, error) {
	type paged struct {
		query `json:",inline"`
		Token string `json:"page_token,omitempty"`
	}
	open := make([]paged, len(queries))
	for i, q := range queries {
		open[i].query = q
	}
	hits := map[query][]hit{}
	for range maxPages {
		var reply struct {
			Results []*struct {
				Hits  []hit  `json:"vulns"`
				Token string `json:"next_page_token"`
			} `json:"results"`
		}
		body, err := json.Marshal(map[string][]paged{"queries": open})
		if err == nil {
			err = a.call(ctx, http.MethodPost, "v1/querybatch", body, &reply)
		}
		if err != nil {
			return nil, err
		}
		if len(reply.Results) != len(open) {
			return nil, fmt.Errorf("malformed answer: %d results for %d queries", len(reply.Results), len(open))
		}
		var next []paged
		for i, result := range reply.Results {
			if result == nil {
				return nil, errors.New("malformed answer: a result is null")
			}
			q := open[i].query
			for _, h := range result.Hits {
				if h.ID == "" || len(h.ID) > maxField {
					return nil, errors.New("malformed answer: a result has no usable id")
				}
			}
			if hits[q] = append(hits[q], result.Hits...); len(hits[q]) > maxHits {
				return nil, fmt.Errorf("more than %d results for one package", maxHits)
			}
			if result.Token != "" {
				next = append(next, paged{q, result.Token})
			}
		}
		if open = next; len(open) == 0 {
			return hits, nil
		}
	}
	return nil, fmt.Errorf("the answer has more than %d pages", maxPages)
}

func (a api) record(ctx context.Context, id string) (*record, error) {
	var r record
	if err := a.call(ctx, http.MethodGet, "v1/vulns/"+url.PathEscape(id), nil, &r); err != nil {
		return nil, fmt.Errorf("read %q: %w", id, err)
	}
	if r.ID != id {
		return nil, fmt.Errorf("read %q: malformed answer: it is not that record", id)
	}
	return &r, nil
}

// call tries a second time if the service failed and there is time left.
func (a api) call(ctx context.Context, method, path string, body []byte, into any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := a.send(ctx, method, path, body)
	if _, again := errors.AsType[unavailable](err); again {
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
			reply, err = a.send(ctx, method, path, body)
		}
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(reply, into); err != nil {
		return errors.New("malformed answer: not the JSON that OSV sends")
	}
	return nil
}

// send follows no redirect, so that names go only where the user said.
func (a api) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, a.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "drawbar")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := a.transport.RoundTrip(request)
	if err != nil {
		return nil, unavailable{err}
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch status := response.StatusCode; {
	case err != nil:
		return nil, unavailable{err}
	case len(reply) > maxReply:
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxReply>>20)
	case status == http.StatusOK:
		return reply, nil
	case status == http.StatusTooManyRequests || status >= http.StatusInternalServerError:
		return nil, unavailable{statusError(status, reply)}
	}
	return nil, statusError(response.StatusCode, reply)
}

func statusError(status int, reply []byte) error {
	if message := gjson.GetBytes(reply, "message").Str; message != "" {
		return fmt.Errorf("status %d: %.120q", status, message)
	}
	return fmt.Errorf("status %d", status)
}
