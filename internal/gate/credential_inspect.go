package gate

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// inspectCredentials fills in how the request authenticates, and which decoys it holds.
// It needs the request's standing, service and model API.
func (g *Gate) inspectCredentials(x *exchange) {
	r, found := x.request, &x.facts.Credentials
	*found = g.Vault.Inspect(r)
	// A gate that asks nobody only explains, and runs no helper.
	if found.Held && x.hasAccounts() && g.Consent != nil && g.Vault.FetchFor(x.ctx, r.Target) {
		*found = g.Vault.Inspect(r)
	}
	if r.Length == 0 || x.facts.Unread != nil || slices.ContainsFunc(found.Decoys, misused) || g.isOwnConversation(x) {
		return
	}
	if wire := g.Vault.Tripwire(r.Target); wire != nil {
		x.searchBody(wire)
	}
}

func misused(use flow.DecoyUse) bool { return !use.Belongs }

// hasAccounts reports whether policy asks whose credential the request has.
func (x *exchange) hasAccounts() bool {
	return x.facts.Standing == flow.ModelProvider || x.facts.Service != ""
}

// isOwnConversation reports whether the body is for the run's own model. An agent that has once
// printed its environment quotes its decoys on every later turn.
func (g *Gate) isOwnConversation(x *exchange) bool {
	f := &x.facts
	if f.ModelAPI != "" {
		// Any request can be dressed as a conversation, so an unknown host needs more than that.
		return f.Standing == flow.ModelProvider || len(f.Credentials.Decoys) > 0 || f.OwnModel && g.Vault.HasConversed(f.Target)
	}
	// Providers have more routes than we can read, but none takes a file as JSON.
	return f.Standing == flow.ModelProvider && f.Credentials.Foreign == "" &&
		strings.HasPrefix(x.request.Header.Get("Content-Type"), "application/json")
}
