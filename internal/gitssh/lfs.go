package gitssh

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

const (
	lfsRoot      = "/info/lfs"
	maxLFSAnswer = 64 << 10
	maxLFSLogins = 512
)

// An lfsAnswer is what git-lfs-authenticate prints: see docs/api/authentication.md in git-lfs.
type lfsAnswer struct {
	Href      string            `json:"href"`
	Header    map[string]string `json:"header,omitempty"`
	ExpiresIn int               `json:"expires_in,omitempty"`
	ExpiresAt time.Time         `json:"expires_at,omitzero"`
}

// An lfsLogin is where git-lfs was told that the LFS API is, and where it is.
type lfsLogin struct{ told, actual *url.URL }

// lfsLogins knows the Authorization headers that git-lfs has been given.
type lfsLogins struct {
	mu       sync.RWMutex
	byHeader map[string]lfsLogin
}

// answerLFS gives git-lfs the server's answer with a decoy for its token. The rest is HTTPS.
func (c *conversation) answerLFS(reply *http.Response) error {
	defer reply.Body.Close()
	usual := c.call.url(flow.Target{Host: c.target.Host, Port: httpsPort, TLS: true})
	usual.Path = strings.TrimSuffix(usual.Path, ".git") + ".git" + lfsRoot
	if c.via.Send == nil { // git-lfs has the log-in for HTTPS already
		return json.NewEncoder(c.out).Encode(lfsAnswer{Href: usual.String()})
	}
	var answer lfsAnswer
	if err := json.NewDecoder(io.LimitReader(reply.Body, maxLFSAnswer)).Decode(&answer); err != nil {
		if _, ended := errors.AsType[*failure](err); ended {
			return err
		}
		return errors.New("the answer of git-lfs-authenticate is not the JSON that git-lfs expects") // and may hold a token
	}
	l, err := placeLFS(answer.Href, usual)
	if err != nil {
		return err
	}
	authorization := cmp.Or(answer.Header["Authorization"], answer.Header["authorization"])
	scheme, token, _ := strings.Cut(authorization, " ")
	if token == "" {
		return errors.New("the answer of git-lfs-authenticate has no Authorization header, the only kind that Drawbar can keep out of the sandbox")
	}
	target, err := flow.TargetOf(l.told)
	if err != nil {
		return err
	}
	decoy, err := c.lfs.add(l, scheme, c.Vault, vault.Credential{
		Name:   "git-lfs " + c.call.operation + " " + target.String() + strings.TrimSuffix(l.told.Path, lfsRoot),
		Secret: vault.NewSecret(token), Like: strings.Repeat("x", 40), Hosts: flow.Hosts{flow.Exactly(target)},
	})
	if err != nil {
		return err
	}
	answer.Href, answer.Header = l.told.String(), map[string]string{"Authorization": decoy}
	return json.NewEncoder(c.out).Encode(answer)
}

// placeLFS keeps the API where the guardrail knows it by its shape. GitHub's is
// at lfs.github.com/OWNER/NAME, so git-lfs is told of the usual place instead.
func placeLFS(href string, usual *url.URL) (lfsLogin, error) {
	actual, err := url.Parse(strings.TrimRight(href, "/"))
	switch {
	case err != nil || actual.Scheme != "https" || actual.User != nil || actual.RawQuery != "":
		return lfsLogin{}, errors.New("git-lfs-authenticate names no plain https:// address")
	case strings.HasSuffix(actual.Path, lfsRoot):
		return lfsLogin{actual, actual}, nil
	case strings.HasSuffix("."+actual.Host, "."+usual.Host):
		return lfsLogin{usual, actual}, nil
	}
	return lfsLogin{}, fmt.Errorf("git-lfs-authenticate names %s, where Drawbar could not tell an upload from a download", shown(actual.Host))
}

func (s *lfsLogins) add(l lfsLogin, scheme string, v *vault.Vault, token vault.Credential) (header string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byHeader) >= maxLFSLogins && v.Decoy(token.Name) == "" {
		return "", fmt.Errorf("a run can have %d log-ins to Git LFS over SSH", maxLFSLogins)
	}
	decoy, err := v.Put(token)
	if err != nil {
		return "", err
	}
	if s.byHeader == nil {
		s.byHeader = map[string]lfsLogin{}
	}
	header = scheme + " " + decoy
	s.byHeader[header] = l
	return header, nil
}

// route prepares a request that git-lfs makes with such a log-in, and returns any other as it is.
func (s *lfsLogins) route(r *http.Request) *http.Request {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, header := range r.Header["Authorization"] {
		l, ok := s.byHeader[header]
		if !ok || r.URL.Scheme != l.told.Scheme || r.URL.Host != l.told.Host || !strings.HasPrefix(r.URL.Path, l.told.Path+"/") {
			continue
		}
		ctx := r.Context()
		if l.told != l.actual {
			ctx = gate.Via{Send: l.send}.Context(ctx)
		}
		r = r.WithContext(ctx)
		r.Header = r.Header.Clone()
		r.Header.Set("Authorization", header) // git-lfs adds git's own, and servers refuse two
		break
	}
	return r
}

func (l lfsLogin) send(r *http.Request, network gate.Network, reach upstream.Reach) (*http.Response, error) {
	below, ok := strings.CutPrefix(r.URL.Path, l.told.Path)
	if !ok || strings.Contains(below, "..") {
		return nil, errors.New("the path leads out of the LFS API")
	}
	target, err := flow.TargetOf(l.actual)
	if err != nil {
		return nil, err
	}
	u := l.actual.JoinPath(below)
	r = r.WithContext(r.Context())
	u.RawQuery, r.URL, r.Host = r.URL.RawQuery, u, ""
	return network.Send(r, target, upstream.Reach{Any: reach.Any})
}
