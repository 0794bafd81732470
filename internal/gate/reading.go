package gate

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
)

// A reading is what a span means for the run, worked out by the first request that holds it.
type reading struct {
	mu    sync.Mutex
	rules *policy.Rules // under which that was done
	swaps []flow.Swap
	// prompts is how many times the user's prompt had been dropped when the span was first seen.
	prompts uint64

	standIn atomic.Pointer[standIn]
}

// absorb takes in what is new in a request to a model, before the request is decided:
// it may itself hold the first two facts and offer the provider the third.
func (g *Gate) absorb(x *exchange) {
	g.recall(x.turn)
	x.edits = flow.Edits{}
	fetched := sync.OnceValue(func() flow.Labels { return flow.Labels(g.fetched.Swap(0)) })
	for i, span := range x.turn.Spans() {
		if swaps := g.read(x, i, &g.scanOf(x, i).reading, fetched); len(swaps) > 0 && x.settings.Redact && !span.Sealed {
			if x.edits.Swaps == nil {
				x.edits.Swaps = map[int][]flow.Swap{}
			}
			x.edits.Swaps[i] = swaps
		}
	}
	if x.settings.Redact {
		x.edits.InCalls = g.Redactor.Known()
	}
	g.standIn(x)
}

// read returns the secrets in a span. Fetched gives the labels of what the sandbox has got
// from the network since the last command's result, which is how that reaches the model.
func (g *Gate) read(x *exchange, i int, r *reading, fetched func() flow.Labels) []flow.Swap {
	r.mu.Lock()
	defer r.mu.Unlock()
	rules, first := x.settings.Rules, r.rules == nil
	if r.rules == rules {
		return r.swaps
	}
	span := x.turn.Spans()[i]
	switch {
	case span.Typed && first:
		r.prompts = g.promptsDropped.Load()
		g.leads.typed(x.turn.Text(i))
		g.servers.typed(x.turn.Text(i))
		g.update((*policy.State).Prompted)
		r.swaps = g.knownIn(x.turn.Text(i))
	case span.Surface == flow.ToolResult || span.Surface == flow.Rules:
		text := x.turn.Text(i)
		labels, profile := labelsOf(x.turn, i, &rules.Tools)
		if first && span.Tool == "" {
			r.swaps = g.Redactor.Find(span.Source, text)
		} else if first {
			r.swaps = g.Redactor.FindAs(useOf(profile.Kind), span.Source, text)
		}
		var inherited flow.Labels
		if first && (profile.Kind == tool.Shell || profile.Kind == tool.Script) {
			inherited = fetched()
		}
		source := g.hide(g.sourceOf(x, i))
		g.leads.read(source, labels, inherited, text, r.swaps)
		g.learn(x.id, labels, source)
		if len(r.swaps) > 0 {
			g.learn(x.id, flow.Private, "a secret in "+source)
			if g.Redactor.Full() && !g.toldFull.Swap(true) {
				g.notice("redaction", "this run has met more secrets than it can hold; the rest are hidden, but cannot be restored")
			}
		}
	case first: // an agent may quote a file in a request on the side
		r.swaps = g.knownIn(x.turn.Text(i))
	}
	r.rules = rules
	return r.swaps
}

// knownIn returns the swaps for a text that is not searched for new secrets.
func (g *Gate) knownIn(text string) []flow.Swap {
	if g.Redactor.Hide(text) == text {
		return nil
	}
	return g.Redactor.Known()
}

func labelsOf(turn flow.Turn, i int, rules *tool.Rules) (labels flow.Labels, profile tool.Profile) {
	span := turn.Spans()[i]
	if span.Tool != "" {
		profile = rules.Of(span.Tool)
	} else if span.Call != "" && span.Surface == flow.ToolResult { // its call is out of sight
		profile.Labels = flow.Untrusted
	}
	arguments := string(turn.Arguments(i))
	labels = profile.Labels | rules.CallLabels(profile.Kind, cmp.Or(arguments, span.Source))
	// The model that wrote the script had not yet read what it fetches, so it has no cause to hide the call.
	if profile.Kind == tool.Script && (strings.Contains(arguments, "mcp__") || strings.Contains(arguments, "web__")) {
		labels |= flow.Untrusted
	}
	if rules := profile.Quarantine; rules != nil && rules.Closed {
		labels &^= flow.Untrusted
	}
	return labels &^ flow.Outward, profile
}

// hide returns text as a prompt or the record may show it.
func (g *Gate) hide(text string) string { return g.Vault.MaskText(g.Redactor.Hide(text)) }

// offersOf lists the tools that policy has a say on.
func offersOf(turn flow.Turn, rules *policy.Rules) []flow.Offer {
	return slices.DeleteFunc(slices.Clone(turn.Offers()), func(offer flow.Offer) bool {
		return offer.Runner == flow.Agent && rules.Plan == nil && rules.Tools.Of(offer.Name).Mode != tool.Deny
	})
}
