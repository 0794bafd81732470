package upstream

import (
	"context"
	"net/http"
)

type onceKey struct{}

// Once returns a context whose request changes something, and so must not reach its server twice.
func Once(ctx context.Context) context.Context { return context.WithValue(ctx, onceKey{}, true) }

// needsNewConnection reports a write that net/http would take for safe, and send again
// if a kept connection ended with no reply. It never does so on a new one.
func needsNewConnection(r *http.Request) bool {
	if r.Context().Value(onceKey{}) == nil {
		return false
	}
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return r.Header["Idempotency-Key"] != nil || r.Header["X-Idempotency-Key"] != nil
}
