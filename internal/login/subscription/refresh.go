package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"drawbar/internal/vault"
)

const (
	// refreshMargin is below the agents' five minutes, so that one on the host refreshes first.
	refreshMargin = time.Minute
	// askedMargin is above them, or an agent that is told the true expiry would ask again at once.
	askedMargin = 6 * time.Minute
	// rejectionPause keeps a route that always answers 401 from spending one refresh token after another.
	rejectionPause = time.Minute
	// rivalWait is how long an agent that has spent the same refresh token gets to save the new one.
	rivalWait = 2 * time.Second
	// lockLimit outlasts the lock of a process that was killed.
	lockLimit = staleAfter + 30*time.Second
)

var (
	errLoggedOut = errors.New("the host is logged out")
	errDecoys    = errors.New("the file on the host holds decoys")
	errNoSecret  = errors.New("it is due for a refresh, which only its own agent can ask for")
)

// fetch is the vault's. That asks again for a token with time left only if a server has rejected it.
func (k *keeper) fetch(context.Context) (vault.Secret, time.Time, error) {
	k.busy.Lock()
	defer k.busy.Unlock()
	rejected := ""
	if k.lent.lasts(refreshMargin) && time.Since(k.refreshed) > rejectionPause {
		rejected = k.lent.access
	}
	held, err := k.current(refreshMargin, rejected)
	k.lent = held
	return vault.NewSecret(held.access), held.expiry, err
}

// current returns the host's tokens, refreshed unless they last for margin and are not the rejected one.
// The caller holds k.busy.
func (k *keeper) current(margin time.Duration, rejected string) (tokens, error) {
	good := func(t tokens) bool { return t.lasts(margin) && t.access != rejected }
	held, err := k.load()
	if err != nil || good(held) {
		return held, err
	}
	dead := k.dead
	renewed, err := k.refresh(good)
	if k.dead != dead {
		renewed, err = k.awaitRival()
	}
	if err != nil && held.lasts(0) && (held.access != rejected || !isFinal(err)) {
		return held, nil // the issuer may be down while the API is up
	}
	return renewed, err
}

// load reads the file, and has what it holds masked.
func (k *keeper) load() (tokens, error) {
	_, held, err := k.read()
	switch {
	case err != nil:
		return tokens{}, err
	case !held.exist():
		return tokens{}, errLoggedOut
	case held.refresh == k.decoy.refresh:
		return tokens{}, errDecoys
	}
	k.hide(held)
	return held, nil
}

func (k *keeper) refresh(good func(tokens) bool) (tokens, error) {
	ctx, cancel := context.WithTimeout(k.running, lockLimit)
	defer cancel()
	release, err := k.lockRefresh(ctx)
	if err != nil {
		return tokens{}, err
	}
	defer release()

	held, err := k.load() // whoever had the lock may have done the work
	switch {
	case err != nil || good(held):
		return held, err
	case held.refresh == "":
		return tokens{}, errExpired
	case held.refresh == k.dead:
		return tokens{}, k.death
	case k.lendsSecret && k.clientSecret == "":
		return tokens{}, errNoSecret
	case ctx.Err() != nil:
		return tokens{}, ctx.Err()
	}
	next, err := k.newDraft()
	if err != nil {
		return tokens{}, err
	}
	defer next.discard()

	fields := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {held.refresh}, "client_id": {cmp.Or(held.client, k.client)}}
	if held.scope != "" {
		fields.Set("scope", held.scope)
	}
	if k.lendsSecret {
		fields.Set("client_secret", k.clientSecret)
	}
	issued, err := k.post(k.refreshAs, fields)
	if err != nil {
		if err = fmt.Errorf("refresh it at %s: %w", k.tokenHosts[0], err); isFinal(err) {
			k.dead, k.death = held.refresh, err
		}
		return tokens{}, err
	}
	k.refreshed = time.Now()
	k.hide(issued.tokens)
	if _, err := next.save(issued, held.refresh); err != nil {
		return tokens{}, err
	}
	return k.load()
}

// awaitRival is for Codex and Gemini CLI, which hold no lock while they talk to the issuer.
func (k *keeper) awaitRival() (tokens, error) {
	ctx, cancel := context.WithTimeout(k.running, rivalWait)
	defer cancel()
	for pause(ctx) {
		if held, err := k.load(); err == nil && held.refresh != k.dead && held.lasts(0) {
			return held, nil
		}
	}
	return tokens{}, k.death
}

// Finish lets a refresh that has been sent be saved, and no other begin.
func (k *keeper) Finish() {
	k.stop()
	k.busy.Lock()
	defer k.busy.Unlock()
}
