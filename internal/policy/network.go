package policy

import (
	"fmt"

	"drawbar/internal/flow"
)

const codeTelemetry = "telemetry"

func allowHint(target flow.Target) string {
	return fmt.Sprintf("add %q to network.allow to reach it without a question", target.String())
}

func (j *judgement) network() {
	target, standing := j.facts.Target, j.facts.Standing
	endpoint := j.rules.Opens(target)
	j.AnyAddress = endpoint || j.rules.Allow.Name(target) || standing == flow.ModelProvider || j.facts.Supply.Named

	switch {
	case endpoint || j.rules.Allow.Match(target):
	case standing == flow.ModelProvider:
		j.providerCredential()
	case standing == flow.Telemetry && (j.rules.OtherHosts != HostsAllow || j.weigh() != calm):
		// It would be a question in every run, and a log collector takes anyone's key.
		j.deny(blocked(Network, codeTelemetry, "request to "+target.String(), "telemetry is not sent", allowHint(target)))
		return
	case standing != flow.Stranger:
	case target.Private():
		// The question shows the address itself, so there is nothing more to learn by dialling.
		j.AnyAddress = true
		title := "Request to the private address "
		if target.Loopback() {
			title = "Request to this machine's own port "
		}
		j.otherHost(title+target.Addr(), key{kind: hostKey, target: target}, "every request to "+target.Addr())
	case j.rules.OtherHosts != HostsAllow:
		j.otherHost("Request to a new host, "+target.String(), key{kind: hostKey, target: target}, "every request to "+target.String())
	}

	if !j.hostInQuestion && j.leaves(endpoint || j.rules.Allow.Match(target)) && j.weigh() != calm {
		k := key{kind: hostKey, target: target}
		j.require(Need{
			Cause: Flow, exact: k, broad: k, outward: true, subject: "request to " + target.String(), hint: twoHint,
			Question: flow.Question{Title: "Request that could carry data to " + target.String(), Operation: j.facts.Line, Covers: "every request to " + target.String()},
		})
	}
	if address := j.facts.Address; address.IsValid() && !j.AnyAddress {
		j.otherHost(fmt.Sprintf("%s leads to %s, which is not a public address", target, address),
			key{kind: hostKey, target: target, detail: address.String()},
			fmt.Sprintf("every request to %s at %s", target, address))
	}
}

// leaves reports whether the request could take data to a stranger. What a service's
// writes take is the guardrail's to ask.
func (j *judgement) leaves(listed bool) bool {
	switch f := j.facts; {
	case f.OwnModel, f.Call != nil, j.onlyCarries(), flow.Worst(f.Operations) != flow.Read:
		return false
	case len(f.Carried) > 0:
		return true
	case f.Standing == flow.ModelProvider, f.Standing == flow.RegistryRead, f.Standing == flow.ServiceHost:
		return false
	default:
		return f.Sends && f.Service == "" || !listed
	}
}

func (j *judgement) otherHost(title string, k key, covers string) {
	j.hostInQuestion = true
	subject := "request to " + k.target.String()
	if k.detail != "" {
		subject += " at the private address " + k.detail
	}
	hint := allowHint(k.target)
	if j.rules.Floor.Closed {
		hint = "only the system-wide settings can allow a host; `drawbar doctor` shows them"
	}
	if j.rules.OtherHosts == HostsBlock {
		j.deny(blocked(Network, "host_blocked", subject, "the host is not allowed", hint))
		return
	}
	j.require(Need{
		Cause: Network, exact: k, broad: k, subject: subject, hint: hint, outward: !j.facts.OwnModel && j.facts.Call == nil && !j.onlyCarries(),
		Question: flow.Question{Title: title, Operation: j.facts.Line, Covers: covers},
	})
}
