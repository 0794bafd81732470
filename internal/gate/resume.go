package gate

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"drawbar/internal/flow"
	"drawbar/internal/marks"
	"drawbar/internal/policy"
)

const maxConversations = 4096 // that one run keeps up to date; later ones are marked on each turn

// Marks keeps what conversations have read from one run to the next, as [marks.Store] does.
type Marks interface {
	Get(id string) (marks.Mark, bool)
	Put(id string, mark marks.Mark)
	Err() error
}

// conversations lists those that the run has taken part in.
type conversations struct {
	mu     sync.Mutex
	ids    map[string]bool
	warned atomic.Bool
}

// recall takes over what an earlier run had read in the same conversation. The history alone does
// not say: it may have been compacted, and a command's result does not show where it was fetched.
func (g *Gate) recall(turn flow.Turn) {
	ids := []string{turn.Conversation()}
	// An agent that names no conversation, or has forked one, is known by its first result.
	first := slices.IndexFunc(turn.Spans(), func(span flow.Span) bool { return span.Call != "" })
	if first >= 0 {
		span := turn.Spans()[first]
		ids = append(ids, flow.DigestOf(span.Call+"\n"+span.Digest.String()).String())
	}
	for _, id := range ids {
		if id == "" || !g.conversations.add(id) {
			continue
		}
		mark, _ := g.Marks.Get(id)
		if err := g.Marks.Err(); err != nil && first >= 0 {
			unknown := "a conversation whose record cannot be read"
			mark = marks.Mark{Untrusted: unknown, Private: unknown}
		}
		if mark.Untrusted != "" {
			g.learn(0, flow.Untrusted, mark.Untrusted)
		}
		if mark.Private != "" {
			g.learn(0, flow.Private, mark.Private)
		}
		g.mark(id)
	}
}

func (c *conversations) add(id string) (added bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ids[id] {
		return false
	}
	if len(c.ids) < maxConversations {
		c.ids[id] = true
	}
	return true
}

func (g *Gate) markConversations() {
	g.conversations.mu.Lock()
	ids := slices.Collect(maps.Keys(g.conversations.ids))
	g.conversations.mu.Unlock()
	g.mark(ids...)
}

func (g *Gate) mark(ids ...string) {
	var taint policy.Taint
	g.update(func(state *policy.State) { taint = state.Taint() })
	if taint != (policy.Taint{}) {
		for _, id := range ids {
			g.Marks.Put(id, marks.Mark(taint))
		}
	}
	if err := g.Marks.Err(); err != nil && !g.conversations.warned.Swap(true) {
		g.notice("flow", "cannot keep what conversations have read, so each counts as having read everything: "+err.Error())
	}
}
