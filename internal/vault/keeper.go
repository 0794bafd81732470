package vault

import (
	"errors"
	"net/http"
	"slices"

	"drawbar/internal/flow"
)

// A Keeper holds a log-in that takes more than a swap of strings: it signs requests,
// or owns a refresh token. It is used concurrently.
type Keeper interface {
	// Inspect amends what the vault has found in r. It sends nothing.
	Inspect(r *flow.Request, found *flow.Credentials)
	// Send is given every allowed request, as r and as the copy that will leave. It passes
	// one that is not its own to next untouched. It clones out before it puts a secret
	// in, since the reply to a clone is masked. For any other change it gives out itself a new Header or URL.
	// A [*LoginError] from it reaches the agent and the person.
	Send(out *http.Request, r *flow.Request, next Send) (*http.Response, error)
}

// ErrLearned is a keeper's answer, once, to a request of which it now knows more. The same
// r is inspected and decided again, and comes back to the keeper only if it is still allowed.
var ErrLearned = errors.New("the request must be decided again")

// Finish waits for each keeper that has a Finish method, to end what must not be cut short.
func (v *Vault) Finish() {
	for _, k := range v.allKeepers() {
		if k, ok := k.(interface{ Finish() }); ok {
			k.Finish()
		}
	}
}

// Send takes a request the rest of the way: it swaps decoys, dials, and masks the reply.
type Send func(out *http.Request) (*http.Response, error)

// Keep adds a keeper. The one added first sees a request first.
func (v *Vault) Keep(k Keeper) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.keepers = append(v.keepers, k)
}

func (v *Vault) allKeepers() []Keeper {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return v.keepers
}

// Kept returns send with every keeper around it.
func (v *Vault) Kept(r *flow.Request, send Send) Send {
	for _, k := range slices.Backward(v.allKeepers()) {
		next := send
		send = func(out *http.Request) (*http.Response, error) { return k.Send(out, r, next) }
	}
	return send
}

// Watch makes decoy known under name without ever swapping it, which is a keeper's job.
// Sent anywhere but to hosts, over TLS, it is theft. Another call adds hosts.
func (v *Vault) Watch(name, decoy string, hosts flow.Hosts) {
	if len(decoy) < minDecoy {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, e := range v.byDecoy[decoy] {
		if e.source == nil && e.Name == name && slices.Equal(e.Hosts, hosts) {
			return
		}
	}
	v.enter(&entry{Credential: Credential{Name: name, Hosts: hosts}, decoy: decoy})
}

// Hide has secret masked as decoy from now on, and never sent. The latest values
// under one name stay hidden.
func (v *Vault) Hide(name string, secret Secret, decoy string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.hide(name, secret, decoy)
}
