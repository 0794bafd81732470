package vault

import (
	"net/http"

	"drawbar/internal/flow"
)

// A Keeper holds a log-in that takes more than a swap of strings: it signs requests,
// or owns a refresh token. It is used concurrently.
type Keeper interface {
	// Inspect amends what the vault has found in r. It sends nothing.
	Inspect(r *flow.Request, found *flow.Credentials)
	// Send is given every allowed request, as r and as the copy that will leave. It passes
	// one that is not its own to next untouched. It clones out before it changes a header.
	Send(out *http.Request, r *flow.Request, next Send) (*http.Response, error)
}

// Send takes a request the rest of the way: it swaps decoys, dials, and masks the reply.
type Send func(out *http.Request) (*http.Response, error)
