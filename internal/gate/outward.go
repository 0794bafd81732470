package gate

import (
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/provenance"
	"drawbar/internal/trace"
)

// maxTraced is the longest body that is searched for private data. A longer one is
// outward all the same; the search only adds to what a prompt says.
const maxTraced = 1 << 20

const maxLeadsRecorded = 8 // of each sort, for one request or call

// inspectFlow describes what a request could take out, and who chose where it goes.
func (g *Gate) inspectFlow(x *exchange) {
	r, facts := x.request, &x.facts
	facts.Sends = r.Method != http.MethodGet && r.Method != http.MethodHead || r.Length != 0 || r.URL.RawQuery != "" || r.Upgrade() != ""
	if x.turn != nil {
		facts.OwnModel, facts.Offers = g.ownModel(r.Target, facts.Standing), offersOf(x.turn, x.settings.Rules)
	} else if facts.Standing == flow.ModelProvider && providerActs(r) {
		facts.Offers = providerErrands(r)
	}
	if facts.OwnModel || !g.knows(flow.Untrusted) && !g.knows(flow.Private) {
		return
	}

	destinations := []string{r.Target.Host}
	if facts.Standing != flow.Stranger {
		destinations = nil
	}
	for _, op := range facts.Operations {
		if op.Effect != flow.Read && op.Scope != "" && !slices.Contains(destinations, op.Scope) {
			destinations = append(destinations, op.Scope)
		}
	}
	for _, destination := range destinations {
		if lead, ok := g.leads.index().Origin(destination); ok {
			facts.Origins = append(facts.Origins, lead)
		}
	}
	if g.knows(flow.Private) && facts.Standing != flow.ModelProvider {
		if data := payload(r); flow.Worst(facts.Operations) != flow.Read || facts.Sends && facts.Standing == flow.Stranger {
			facts.Carried = g.leads.carriedBy(data)
		} else {
			facts.Carried = g.leads.guardedIn(data)
		}
	}
}

// recordLeads records where x's destinations and data came from. Of private data it keeps only the source.
func (g *Gate) recordLeads(x *exchange) {
	for _, lead := range x.facts.Origins[:min(len(x.facts.Origins), maxLeadsRecorded)] {
		if lead.Labels.Has(flow.Private) {
			lead.Passage = ""
		}
		g.Recorder.Record(x.id, trace.Lead{
			Role: "destination", Call: x.callID(), Value: lead.Value, Source: lead.Source, Passage: lead.Passage, Labels: lead.Labels.Names(),
		})
	}
	for _, lead := range x.facts.Carried[:min(len(x.facts.Carried), maxLeadsRecorded)] {
		g.Recorder.Record(x.id, trace.Lead{Role: "data", Call: x.callID(), Source: lead.Source, Labels: lead.Labels.Names()})
	}
}

// outwardAct names what a request changes elsewhere or sends to a stranger, or returns "".
func (x *exchange) outwardAct() string {
	facts := &x.facts
	if i := slices.IndexFunc(facts.Operations, func(op flow.Operation) bool { return op.Effect != flow.Read }); i >= 0 {
		return facts.Operations[i].Summary
	}
	if facts.Sends && facts.Standing == flow.Stranger && facts.Service == "" && !facts.OwnModel && x.relay == nil {
		return x.request.Method + " to " + facts.Target.String()
	}
	return ""
}

// recordOutward records the third fact of the Rule of Two, the first time that it holds.
func (g *Gate) recordOutward(x *exchange, act string) {
	if !g.actedOutward.Swap(true) {
		g.Recorder.Record(x.id, trace.Tainted{Label: flow.Outward.String(), Source: act})
	}
}

// payload returns all that the client chose to send, but for its log-in.
func payload(r *flow.Request) []byte {
	data := []byte(r.Target.Host + "\n" + r.URL.RequestURI() + "\n")
	for name, values := range r.Header {
		if name != "Authorization" {
			data = append(data, strings.Join(values, "\n")+"\n"...)
		}
	}
	if r.Length > 0 && r.Length <= maxTraced {
		content, _ := r.Body.Bytes(maxTraced) // see maxTraced
		data = append(data, content...)
	}
	return data
}

// providerErrands describes a request that has the provider reach the web as the tools that it amounts to.
func providerErrands(r *flow.Request) []flow.Offer {
	errand := flow.Offer{Name: "web", Runner: flow.ProviderFetches, Fixed: true}
	content, err := r.Body.Bytes(maxTraced)
	if err != nil || !strings.HasSuffix(r.URL.Path, "/search") {
		return []flow.Offer{errand}
	}
	offers := []flow.Offer{{Name: "web", Runner: flow.ProviderSearches, Fixed: true}}
	for _, errand.Destination = range provenance.Destinations(content) {
		if strings.Contains(errand.Destination, "://") {
			offers = append(offers, errand)
		}
	}
	return offers
}
