package gate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"drawbar/internal/policy"
	"drawbar/internal/trace"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// transmit is the only place that holds a real credential, on a copy of out.
func (g *Gate) transmit(x *exchange, out *http.Request, decision policy.Decision) (reply *http.Response, err error) {
	if err := x.ctx.Err(); err != nil {
		return nil, fmt.Errorf("the client has gone: %w", err)
	}
	t := transmission{Gate: g, x: x, reach: upstream.Reach{Any: decision.AnyAddress, Address: x.facts.Address}}
	t.probe = out.Method != x.request.Method || out.URL.Path != x.request.URL.Path
	send := func(out *http.Request) (*http.Response, error) {
		return g.Vault.Kept(x.request, func(passed *http.Request) (*http.Response, error) {
			return t.send(passed, passed != out)
		})(out)
	}
	if x.facts.Credentials.Flowing && !t.probe {
		reply, err = g.sendWatched(x, out, send)
	} else {
		reply, err = send(out)
	}

	failure, ok := errors.AsType[*vault.LoginError](err)
	if !ok {
		return reply, err
	}
	if g.tellOfLogin(x, failure); t.probe {
		return nil, err
	}
	// Clients retry a 5xx, and answer a 401 by asking for a password. What a helper printed is for the person only.
	message := "Drawbar could not use credential " + failure.Name + ": it has expired or cannot be read. On the host, the user must " + wayBack(failure) + "."
	return x.respond(g.word(x, policy.Reason{Status: http.StatusForbidden, Message: message})), nil
}

func wayBack(failure *vault.LoginError) string {
	return cmp.Or(failure.Login, "renew it, and start Drawbar again")
}

func (g *Gate) tellOfLogin(x *exchange, failure *vault.LoginError) {
	if g.Vault.IsNews(failure) {
		g.Recorder.Record(x.id, trace.Notice{
			Topic:   "credential",
			Message: g.Vault.MaskText(fmt.Sprintf("credential %s failed at %s: %v; %s", failure.Name, x.request.Target, failure.Err, wayBack(failure))),
		})
	}
}

// A transmission takes a request from the keepers to its server.
type transmission struct {
	*Gate
	x     *exchange
	reach upstream.Reach
	probe bool // the request is ours, not the client's
}

// send is told whether a keeper has made the request its own, and so may have put a real credential in it.
func (t transmission) send(out *http.Request, kept bool) (*http.Response, error) {
	reply, swapped, err := t.swapAndSend(out, kept)
	if err != nil {
		return nil, err
	}
	if !t.probe && t.Vault.Challenged(t.x.request, reply) {
		return t.screen(reply, swapped, kept)
	}
	if reply.StatusCode == http.StatusUnauthorized && len(swapped) > 0 {
		if reply, swapped, err = t.retry(out, kept, reply, swapped); err != nil {
			return nil, err
		}
	}
	return t.screen(reply, swapped, kept)
}

func (t transmission) swapAndSend(out *http.Request, kept bool) (*http.Response, vault.Swapped, error) {
	x := t.x
	var swapped vault.Swapped
	out = out.WithContext(out.Context())
	out.Header = t.Vault.WithoutCarried(x.request, out.Header)
	if kept || len(x.facts.Credentials.Decoys) > 0 {
		u := *out.URL
		out.Header, out.URL = out.Header.Clone(), &u
		var err error
		if swapped, err = t.Vault.Swap(x.ctx, x.request.Target, out.Header, out.URL); err != nil {
			return nil, nil, err
		}
	}
	if !kept && !t.probe && len(x.facts.Credentials.Decoys) > 0 {
		login, inBody, err := t.Vault.SwapLogin(x.ctx, x.request)
		if err != nil {
			return nil, nil, err
		}
		if swapped = append(swapped, inBody...); login != nil {
			out.Header.Del("Content-Encoding")
			out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(login)), nil }
			out.Body, _ = out.GetBody()
			out.ContentLength, out.TransferEncoding = int64(len(login)), nil
		}
	}
	reply, err := x.dispatch(out, t.reach)
	return reply, swapped, err
}

// retry answers a 401 by sending the request once more, if a fresh credential can be had.
// A body that was not kept in memory is left to the client to send again.
func (t transmission) retry(out *http.Request, kept bool, reply *http.Response, swapped vault.Swapped) (*http.Response, vault.Swapped, error) {
	renewed, err := t.Vault.Renew(t.x.ctx, swapped)
	if err != nil {
		_ = reply.Body.Close()
		return nil, nil, err
	}
	if renewed {
		if out.ContentLength != 0 && out.GetBody == nil {
			return reply, swapped, nil
		}
		_ = reply.Body.Close()
		if out = out.WithContext(out.Context()); out.GetBody != nil {
			if out.Body, err = out.GetBody(); err != nil {
				return nil, nil, err
			}
		}
		if reply, swapped, err = t.swapAndSend(out, kept); err != nil || reply.StatusCode != http.StatusUnauthorized {
			return reply, swapped, err
		}
	}
	for _, failure := range swapped.Rejected() {
		t.tellOfLogin(t.x, failure)
	}
	return reply, swapped, nil
}
