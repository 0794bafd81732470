package vault

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// fetchLimit leaves a person time to unlock a password manager.
	fetchLimit = 2 * time.Minute
	// fetchPause keeps a client that retries from running a helper, and its dialog, each time.
	fetchPause = 5 * time.Second
	// expiryMargin is for the journey to the server, and for its clock.
	expiryMargin = 30 * time.Second
)

// A source is a credential's present value.
type source struct {
	mu       sync.Mutex
	secret   Secret
	stale    time.Time     // when to fetch again; zero for never
	err      error         // of the last fetch, which stands until stale
	rejected time.Time     // when a server last made us fetch again
	fetching chan struct{} // closed when the fetch in progress ends
}

// secretOf returns e's secret, and waits for it if it must be fetched.
func (v *Vault) secretOf(ctx context.Context, e *entry) (Secret, error) {
	if e.minted {
		v.minted.Get(e.decoy) // one in use is the last to be displaced
	}
	s := e.source
	s.mu.Lock()
	missing := s.secret.Reveal() == "" && s.err == nil
	if s.fetching == nil && e.Fetch != nil && (missing || !s.stale.IsZero() && !time.Now().Before(s.stale)) {
		s.fetching = make(chan struct{})
		go v.fetch(context.WithoutCancel(ctx), e) // other requests may come to wait for it
	}
	if fetching := s.fetching; fetching != nil {
		s.mu.Unlock()
		select {
		case <-fetching:
		case <-ctx.Done():
			return Secret{}, ctx.Err()
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	if s.err != nil {
		return Secret{}, &LoginError{Name: e.Name, Login: e.Login, Err: s.err}
	}
	return s.secret, nil
}

func (v *Vault) fetch(ctx context.Context, e *entry) {
	ctx, cancel := context.WithTimeout(ctx, fetchLimit)
	defer cancel()
	secret, expiry, err := e.safeFetch(ctx)
	now := time.Now()
	if err == nil {
		if problem := secret.problem(); problem != "" {
			err = errors.New("it " + problem)
		} else if v.Hide(e.Name, secret, e.decoy); !expiry.IsZero() && expiry.Before(now) {
			err = errors.New("it expired at " + expiry.UTC().Format(time.RFC3339))
		}
	}

	s := e.source
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.err = err; {
	case err != nil:
		s.stale = now.Add(fetchPause)
	case expiry.IsZero():
		s.secret, s.stale = secret, time.Time{}
	default:
		s.secret, s.stale = secret, expiry.Add(-min(expiryMargin, expiry.Sub(now)/2))
	}
	close(s.fetching)
	s.fetching = nil
}

// safeFetch keeps a fault in one log-in from ending the run, as it would outside a request's own goroutine.
func (e *entry) safeFetch(ctx context.Context) (secret Secret, expiry time.Time, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	return e.Fetch(ctx)
}

// reject has the next use fetch again, unless sent has been replaced since or that was just tried.
func (s *source) reject(sent Secret) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now := time.Now(); s.secret.Reveal() == sent.Reveal() && now.Sub(s.rejected) >= fetchPause {
		s.stale, s.rejected = now, now
	}
}

// present returns the secret as it is now, without fetching it.
func (s *source) present() Secret {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secret
}
