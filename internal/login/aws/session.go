package aws

import (
	"context"
	"errors"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/singleflight"

	"drawbar/internal/vault"
)

const (
	fetchLimit = 2 * time.Minute
	// fetchPause keeps a client that retries from running a helper each time.
	fetchPause = 5 * time.Second
	// renewEarly leaves time for an upload's last chunk, and for the server's clock.
	renewEarly = 5 * time.Minute
)

var errExpired = errors.New("its keys have expired")

// realKeys prints as its secrets do.
type realKeys struct {
	id, secret, token vault.Secret
	expires           time.Time // zero if not known
}

func conceal(c sdk.Credentials) realKeys {
	keys := realKeys{id: vault.NewSecret(c.AccessKeyID), secret: vault.NewSecret(c.SecretAccessKey), token: vault.NewSecret(c.SessionToken)}
	if c.CanExpire {
		keys.expires = c.Expires
	}
	return keys
}

func (k realKeys) reveal() sdk.Credentials {
	return sdk.Credentials{AccessKeyID: k.id.Reveal(), SecretAccessKey: k.secret.Reveal(), SessionToken: k.token.Reveal()}
}

func (k realKeys) liveAt(now time.Time) bool {
	return k.id.Reveal() != "" && (k.expires.IsZero() || now.Before(k.expires))
}

// A session is a profile's present keys. It gets them on first use, and again when they near
// their end, the user's files change, or AWS turns them down.
type session struct {
	chain  *chain
	now    func() time.Time
	learn  func(realKeys) // before anything is signed with them
	flight singleflight.Group

	mu       sync.Mutex
	keys     realKeys
	err      error
	fetched  bool
	stale    time.Time // zero for never
	files    [2]time.Time
	rejected time.Time
}

// current returns the keys, or a [*vault.LoginError], or ctx's error.
func (s *session) current(ctx context.Context) (realKeys, error) {
	select {
	case <-s.flight.DoChan("", func() (any, error) { s.refresh(context.WithoutCancel(ctx)); return nil, nil }):
	case <-ctx.Done():
		return realKeys{}, ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return realKeys{}, s.loginError(s.err)
	}
	return s.keys, nil
}

func (s *session) loginError(err error) error {
	return &vault.LoginError{Name: s.chain.profile.label(), Login: s.chain.howToLogIn(), Err: err}
}

func (s *session) refresh(ctx context.Context) {
	files := s.chain.changed()
	s.mu.Lock()
	fresh := s.fetched && files == s.files && (s.stale.IsZero() || s.now().Before(s.stale))
	s.mu.Unlock()
	if fresh {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	found, err := s.chain.retrieve(ctx)
	keys, now := conceal(found), s.now()
	if err == nil {
		if s.learn(keys); !keys.liveAt(now) {
			err = errExpired
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetched, s.files, s.err = true, files, err
	switch {
	case err != nil:
		if s.stale = now.Add(fetchPause); !s.keys.expires.IsZero() && s.keys.liveAt(s.stale) {
			s.err = nil // an early renewal has failed, and the old keys still serve
		}
	case keys.expires.IsZero():
		s.keys, s.stale = keys, time.Time{}
	default:
		s.keys, s.stale = keys, keys.expires.Add(-min(renewEarly, keys.expires.Sub(now)/2))
	}
}

// reject has the next use fetch again, unless sent have been replaced since or that was just tried.
func (s *session) reject(sent realKeys) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := s.now(); s.keys.reveal() == sent.reveal() && now.Sub(s.rejected) >= fetchPause {
		s.stale, s.rejected = now, now
	}
}
