package policy

import (
	"cmp"
	"net/url"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/tool"
)

// offers takes forbidden tools out of a request to a model. A tool that the provider runs
// cannot be held, so whatever its calls would need is asked for before it is offered.
func (j *judgement) offers() {
	for _, offer := range j.facts.Offers {
		profile := j.rules.Tools.Of(offer.Name)
		switch {
		case profile.Mode == tool.Deny, j.rules.Plan != nil && !j.rules.Plan.Uses(offer.Name):
			j.withdraw(offer, blocked(Tool, "tool_denied", "request with "+nameOf(offer), "the tool is not allowed", ""))
		case offer.Runner == flow.ProviderFetches && j.rules.closedTo(offer):
			j.withdraw(offer, blocked(Tool, "host_blocked", "request with "+nameOf(offer), "the provider would reach a host that is not allowed", ""))
		case offer.Runner == flow.ProviderFetches:
			j.providerTool(offer, profile.Mode == tool.Ask || profile.Mode != tool.Allow && !j.reachable(offer), true)
		case offer.Runner != flow.Agent:
			j.providerTool(offer, profile.Mode == tool.Ask, false)
		}
	}
}

func (j *judgement) providerTool(offer flow.Offer, ask, outward bool) {
	subject := "request with " + nameOf(offer)
	k := key{kind: offerKey, service: offer.Name, detail: hostOf(offer)}
	var danger peril
	if outward {
		danger = j.weigh()
	}
	switch {
	case j.state.unwanted[k]:
		j.withdraw(offer, blocked(Tool, "denied", subject, "a person denied it", ""))
	case j.forbids(danger):
		j.withdraw(offer, j.ruleOfTwo(subject))
	case ask && outward && j.rules.OtherHosts == HostsBlock && j.rules.Tools.Of(offer.Name).Mode == "":
		j.withdraw(offer, blocked(Tool, "host_blocked", subject, "the provider would reach a host that is not allowed", ""))
	case ask || danger != calm:
		j.require(Need{
			Cause: Tool, exact: k, broad: k, subject: subject, outward: outward, removable: !offer.Fixed,
			hint: `set its mode under [tools] to "allow" to offer it without a question`,
			Question: flow.Question{
				Title: "The model's provider would run a tool, out of Drawbar's sight", Operation: nameOf(offer),
				Detail: offer.Destination, Covers: "every " + subject, Tool: offer.Name,
			},
		})
	}
}

// reachable reports whether the agent itself could go where the provider would, unasked.
func (j *judgement) reachable(offer flow.Offer) bool {
	target, ok := targetOf(offer)
	return j.rules.OtherHosts == HostsAllow || ok && j.rules.Allow.Match(target)
}

func (j *judgement) withdraw(offer flow.Offer, otherwise Reason) {
	if offer.Fixed {
		j.deny(otherwise)
		return
	}
	j.Remove = append(j.Remove, offer.Name)
}

// Removable reports whether all that is asked about is tools that the request can do without.
func (d Decision) Removable() bool {
	return len(d.Needs) > 0 && d.needsOnly(func(n Need) bool { return n.removable })
}

func targetOf(offer flow.Offer) (flow.Target, bool) {
	u, err := url.Parse(offer.Destination)
	if err != nil {
		return flow.Target{}, false
	}
	target, err := flow.TargetOf(u)
	return target, err == nil
}

func hostOf(offer flow.Offer) string {
	if target, ok := targetOf(offer); ok {
		return target.String()
	}
	return offer.Destination
}

func nameOf(offer flow.Offer) string {
	name := offer.Name
	if offer.Runner == flow.ProviderFetches {
		name += " for " + cmp.Or(hostOf(offer), "any host")
	}
	return plain.Line(plain.Clip(name, maxSource))
}
