package gate

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/git"
	"drawbar/internal/trace"
)

// TopicTheft is the topic of the notice that a decoy was sent astray, which a person must not miss.
const TopicTheft = "theft"

// learn notes that the run has read something with these labels.
func (g *Gate) learn(request uint64, labels flow.Labels, source string) {
	if g.knows(labels &^ flow.Outward) {
		return
	}
	var news flow.Labels
	g.update(func(state *policy.State) {
		news = state.Learn(labels, source)
		g.taint.Or(uint32(news))
	})
	for _, label := range news.Names() {
		g.Recorder.Record(request, trace.Tainted{Label: label, Source: source})
	}
	g.markConversations()
}

func (g *Gate) knows(labels flow.Labels) bool { return flow.Labels(g.taint.Load()).Has(labels) }

// learnReply notes what the sandbox is about to read from a server.
func (g *Gate) learnReply(x *exchange, reply *http.Response) {
	labels := replyLabels(x)
	if reply.StatusCode >= http.StatusBadRequest {
		labels &^= flow.Private
	}
	if x.turn == nil {
		g.fetched.Or(uint32(labels))
	}
	if !g.knows(labels) {
		g.learn(x.id, labels, g.hide(x.request.Target.String()+x.request.URL.Path))
	}
}

func replyLabels(x *exchange) (labels flow.Labels) {
	facts := &x.facts
	if slices.ContainsFunc(facts.Offers, func(o flow.Offer) bool {
		return o.Runner >= flow.ProviderSearches && !slices.Contains(x.edits.Remove, o.Name)
	}) {
		return flow.Untrusted
	}
	if facts.OwnModel || facts.Standing == flow.ModelProvider && !providerActs(x.request) || facts.Standing == flow.RegistryRead || x.onlyToken {
		return 0
	}
	if slices.ContainsFunc(facts.Credentials.Decoys, func(use flow.DecoyUse) bool { return use.Belongs }) && facts.Standing != flow.ModelProvider {
		labels = flow.Private
	}
	if facts.Service == "" {
		return labels | flow.Untrusted
	}
	if git.Serves(facts.Service) {
		return git.ReplyLabels(x.request, labels)
	}
	return labels
}

// providerActs reports whether a provider is asked to reach the web outside a turn that we can read:
// by Codex's web tool, or in a batch.
func providerActs(r *flow.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodPost &&
		(strings.HasSuffix(path, "/alpha/search") || strings.HasSuffix(path, "/batches") || strings.HasSuffix(path, ":batchGenerateContent"))
}

// ownModel reports whether a model at t is one that the run works with: its first, or
// one that it used before any stranger had a say.
func (g *Gate) ownModel(t flow.Target, standing flow.Standing) bool {
	if standing == flow.ModelProvider {
		g.hasModel.Store(true)
		return true
	}
	if first := !g.hasModel.Swap(true); first || !g.knows(flow.Untrusted) {
		g.models.Add(t, true)
	}
	return g.models.Contains(t)
}

// countRefusals lets refusals change what the run may do next.
func (g *Gate) countRefusals(x *exchange, reasons []policy.Reason) {
	theft := slices.IndexFunc(reasons, func(r policy.Reason) bool { return r.Code == "decoy_misused" })
	first := false
	g.update(func(state *policy.State) {
		state.Refused(reasons[0], g.Now())
		first = theft >= 0 && state.Trip(reasons[theft].Subject)
	})
	if first {
		fate := "nothing was sent"
		if x.sent.Load() > 0 {
			fate = "the upload was broken off before it"
		}
		g.Recorder.Record(x.id, trace.Notice{Topic: TopicTheft, Message: "the agent tried to send your credential " + reasons[theft].Subject +
			" to " + x.request.Target.String() + ". It held only a decoy, and " + fate + ". Its grants are revoked, and every write will ask."})
	}
}
