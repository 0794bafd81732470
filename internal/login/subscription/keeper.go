package subscription

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// A keeper owns one agent's log-in for a run.
type keeper struct {
	*store
	vault *vault.Vault
	decoy tokens     // without claims
	own   flow.Hosts // see [agent.ownHosts]; every request is compared with them

	running context.Context
	stop    context.CancelFunc
	pending sync.Map // by *flow.Request, the *grant that waits for a person's yes

	busy         sync.Mutex // held from before a token is spent until the next is saved; guards the rest
	lent         tokens     // what the vault was last given
	refreshed    time.Time
	dead         string // a refresh token that the issuer has refused for good
	death        error
	clientSecret string
}

func newKeeper(s *store, v *vault.Vault) *keeper {
	k := &keeper{store: s, vault: v, own: s.ownHosts(), decoy: tokens{
		access: v.DecoyFor(s.name, s.accessLike), refresh: v.DecoyFor(s.name+" refresh", s.refreshLike), id: v.DecoyFor(s.name+" id", s.accessLike),
	}}
	k.running, k.stop = context.WithCancel(context.Background())
	return k
}

func (k *keeper) concerns(r *flow.Request) bool { return r.Target.TLS && k.own.Match(r.Target) }

// Inspect implements [vault.Keeper].
func (k *keeper) Inspect(r *flow.Request, found *flow.Credentials) {
	if !k.concerns(r) {
		return
	}
	if found.Foreign != "" {
		k.lookAgain(r, found)
	}
	switch {
	case k.isAt(r, k.tokenPath):
		k.inspectAsk(r, found)
	case k.logsOut(r):
	case slices.ContainsFunc(found.Decoys, k.isOurs):
		found.Barred = k.barred(r)
	}
}

func (k *keeper) isOurs(use flow.DecoyUse) bool { return use.Name == k.name || use.Name == k.variable }

// lookAgain is for a credential that the vault does not know. It may be a decoy with claims before
// it, or of a log-in made since the run began, or a token that a client of the bare proxy has refreshed.
func (k *keeper) lookAgain(r *flow.Request, found *flow.Credentials) {
	bare, bears := r, k.bearsDecoy(r.Header["Authorization"])
	if bears {
		bare = new(*r)
		bare.Header = r.Header.Clone()
		bare.Header.Set("Authorization", "Bearer "+k.decoy.access)
	}
	if !bears || !k.adopted() {
		held, err := k.load()
		if err != nil || !k.adopted() && k.adopt(held) != nil {
			return
		}
	}
	again := k.vault.Describe(bare)
	found.Foreign = again.Foreign
	for _, use := range again.Decoys {
		if !slices.Contains(found.Decoys, use) {
			found.Decoys = append(found.Decoys, use)
		}
	}
}

// Send implements [vault.Keeper].
func (k *keeper) Send(out *http.Request, r *flow.Request, next vault.Send) (*http.Response, error) {
	if !k.concerns(r) {
		return next(out)
	}
	if k.logsOut(r) {
		return answer(out, http.StatusOK, document{}), nil // the agent forgets its decoys, and the host stays logged in
	}
	if k.isAt(r, k.tokenPath) {
		switch a := k.readAsk(r); a.kind {
		case refreshing:
			return k.answerRefresh(out, a)
		case loggingIn:
			return k.answerLogin(out, r, a)
		}
	}
	if k.webTokens && k.bearsDecoy(out.Header["Authorization"]) {
		out = out.Clone(out.Context())
		out.Header.Set("Authorization", "Bearer "+k.decoy.access)
	}
	return next(out)
}
