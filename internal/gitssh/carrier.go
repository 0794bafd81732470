package gitssh

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"path"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/upstream"
)

const (
	// hurriedDial is for a server that has another way in. Firewalls drop port 22 without a word.
	hurriedDial = 5 * time.Second
	// maxUnread is how much of an answer is skipped to keep its session, and so save a touch of the key.
	maxUnread = 64 << 10
)

// A carrier takes one conversation's requests, one at a time, to sessions of ssh. It keeps a
// session for as long as the protocol does, so that a key signs once. The probes of a push need a second.
type carrier struct {
	ssh     *program
	ctx     context.Context // the conversation's
	call    call
	address flow.Target
	hurried bool

	sessions  map[string]*session // by program
	lastError error
}

func (c *carrier) send(r *http.Request, network gate.Network, reach upstream.Reach) (*http.Response, error) {
	dial := func(ctx context.Context) (net.Conn, error) {
		if c.hurried {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, hurriedDial)
			defer cancel()
		}
		return network.Dial(ctx, c.address, reach)
	}
	var body io.ReadCloser
	if r.Method == http.MethodGet {
		body, c.lastError = c.greeting(r, dial)
	} else {
		body, c.lastError = c.answer(r, dial)
	}
	reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: body, ContentLength: -1, Request: r}
	if errors.Is(c.lastError, errVersion) {
		reply.StatusCode, reply.Body = http.StatusBadRequest, http.NoBody // the next probe tries version 0
	} else if c.lastError != nil {
		return nil, c.lastError
	}
	return reply, nil
}

var errVersion = errors.New("the server does not speak version 2")

func (c *carrier) greeting(r *http.Request, dial dialFunc) (io.ReadCloser, error) {
	s, err := c.open(r, c.call.program, dial)
	if err != nil {
		return nil, err
	}
	if c.call.program == lfsAuthenticate {
		return s.rest(r.Context()), nil
	}
	return s.message(r.Context()), nil
}

func (c *carrier) answer(r *http.Request, dial dialFunc) (io.ReadCloser, error) {
	program := path.Base(r.URL.Path)
	if program != uploadPack && program != receivePack {
		return nil, errors.New("this request has no form over SSH")
	}
	probe, asks2 := program != c.call.program, r.Header.Get("Git-Protocol") == "version=2"
	s := c.sessions[program]
	// A server may hang up while a person thinks. A push names what it replaces, so it is as good in a new session.
	if s == nil || !s.usable() || probe && s.version2 && !asks2 {
		var err error
		if s, err = c.open(r, program, dial); err != nil {
			return nil, err
		}
		refs := s.message(r.Context())
		defer refs.Close()
		if _, err := io.Copy(io.Discard, refs); err != nil {
			return nil, err
		}
	}
	if probe && asks2 && !s.version2 {
		return nil, errVersion
	}
	if s.write(r.Body); s.version2 {
		return s.message(r.Context()), nil
	}
	return s.rest(r.Context()), nil
}

func (c *carrier) open(r *http.Request, program string, dial dialFunc) (*session, error) {
	if old := c.sessions[program]; old != nil {
		old.close()
	}
	s, err := c.ssh.start(c.ctx, r.Context(), login{
		call: c.call, address: c.address, program: program, version2: r.Header.Get("Git-Protocol") == "version=2", dial: dial,
	})
	if c.sessions == nil {
		c.sessions = map[string]*session{}
	}
	c.sessions[program] = s
	return s, err
}

func (c *carrier) close() {
	for _, s := range c.sessions {
		if s != nil {
			s.close()
		}
	}
}
