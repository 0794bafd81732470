package models

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"drawbar/internal/plain"
)

const (
	maxRedirects = 10
	maxListing   = 16 << 20
	stallLimit   = 60 * time.Second // with no byte from the server
)

// An origin is a registry or a hub.
type origin struct {
	base    *url.URL
	token   string // for base's own scheme, host and port alone
	refused string // the hint if it will not serve something
}

func webURL(text string) (*url.URL, bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	return u, err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

// A passing error is one that another try may not meet.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

var errStalled = fmt.Errorf("the server sent nothing for %v", stallLimit)

// get asks for u from offset on. The reply's status is 200 or 206. Errors name
// the host and no URL, since a redirect's is signed.
func (o origin) get(ctx context.Context, client *http.Client, u *url.URL, offset int64) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watched := &watchedBody{ctx: ctx, cancel: cancel, timer: time.AfterFunc(stallLimit, func() { cancel(errStalled) })}
	reply, err := o.send(ctx, client, u, offset)
	if err != nil {
		watched.stop()
		return nil, err
	}
	watched.ReadCloser, reply.Body = reply.Body, watched
	if reply.StatusCode == http.StatusOK || reply.StatusCode == http.StatusPartialContent {
		return reply, nil
	}
	defer reply.Body.Close()
	err = fmt.Errorf("%s answered %d %s", reply.Request.URL.Host, reply.StatusCode, http.StatusText(reply.StatusCode))
	if why := reply.Header.Get("X-Error-Message"); why != "" {
		err = fmt.Errorf("%w: %s", err, plain.Quote(plain.Clip(why, 300)))
	}
	switch {
	case slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, reply.StatusCode):
		return nil, fmt.Errorf("%w\n%s", err, o.refused)
	case reply.StatusCode >= http.StatusInternalServerError || reply.StatusCode == http.StatusTooManyRequests:
		return nil, passing{err}
	}
	return nil, err
}

func (o origin) send(ctx context.Context, client *http.Client, u *url.URL, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "drawbar")
	request.Header.Set("Accept-Encoding", "identity") // offsets and hashes are of the bytes as stored
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	// net/http would pass the token on to a subdomain or another port, and a hub's storage is on those.
	authorise := func(r *http.Request) error {
		if o.base.Scheme == "https" && r.URL.Scheme != "https" {
			return fmt.Errorf("sent on to %s without HTTPS", r.URL.Host)
		}
		r.Header.Del("Authorization")
		r.Header.Del("Referer")
		if o.token != "" && r.URL.Scheme == o.base.Scheme && strings.EqualFold(r.URL.Host, o.base.Host) {
			r.Header.Set("Authorization", "Bearer "+o.token)
		}
		return nil
	}
	if err := authorise(request); err != nil {
		return nil, err
	}
	careful := *client
	careful.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		return authorise(next)
	}
	reply, err := careful.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		at, _ := webURL(failed.URL)
		if at == nil || at.Host == "" {
			at = u
		}
		if ctx.Err() != nil {
			failed.Err = context.Cause(ctx)
		}
		return nil, passing{fmt.Errorf("reach %s: %w", at.Host, failed.Err)}
	}
	return reply, err
}

func (o origin) getJSON(ctx context.Context, client *http.Client, u *url.URL, value any) (http.Header, error) {
	reply, err := o.get(ctx, client, u, 0)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	data, err := io.ReadAll(io.LimitReader(reply.Body, maxListing+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read from %s: %w", u.Host, err)
	case len(data) > maxListing:
		return nil, fmt.Errorf("%s sent a list larger than the limit of %d MiB", u.Host, maxListing>>20)
	case webPage().Match(data):
		return nil, errWebPage(reply)
	}
	if err := json.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("%s does not answer as a model hub: %w", u.Host, err)
	}
	return reply.Header, nil
}

func errWebPage(reply *http.Response) error {
	return fmt.Errorf("%s sent an HTML page in its place\nhint: a company proxy or a Wi-Fi login page may be in the way", reply.Request.URL.Host)
}

// A watchedBody fails once the server has gone quiet, however long a healthy download takes.
type watchedBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.timer.Reset(stallLimit)
	switch {
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case b.ctx.Err() != nil:
		err = context.Cause(b.ctx)
	}
	return n, passing{err}
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.ReadCloser.Close()
}

func (b *watchedBody) stop() {
	b.timer.Stop()
	b.cancel(nil)
}
