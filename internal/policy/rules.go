package policy

import (
	"drawbar/internal/flow"
	"drawbar/internal/plan"
	"drawbar/internal/tool"
)

// Rules is what the settings say about decisions. The zero value is the defaults,
// but for [Rules.OnDetection], whose zero value blocks.
type Rules struct {
	OnDetection OnDetection
	Default     Mode            // for a service with no mode of its own
	Modes       map[string]Mode // by service name
	Endpoints   []Endpoint      // the first that matches counts
	Allow       flow.Hosts
	OtherHosts  OtherHosts
	Tools       tool.Rules
	RuleOfTwo   RuleOfTwo
	Supply      SupplyRules
	Plan        *plan.Plan // from --plan; nil if there is none
	Floor       Floor
}

// An Endpoint says which service a host runs.
type Endpoint struct {
	Host    flow.HostPattern
	Service string
	Mode    Mode // "" leaves it to the service's mode
	// GuardOnly is for a host that a floor keeps closed: the entry does not let the agent reach it.
	GuardOnly bool
}

// Mode is how strictly a service is guarded. An unknown mode asks.
type Mode string

// The guardrail modes.
const (
	ModeOff              Mode = "off"               // everything passes
	ModeAsk              Mode = "ask"               // writes and destructive calls ask
	ModeBlockDestructive Mode = "block-destructive" // writes pass; destructive calls are refused
	ModeReadOnly         Mode = "read-only"         // only reads pass
	// ModeAskAndBlock is no setting, but where "ask" and "block-destructive" both hold.
	ModeAskAndBlock Mode = "ask and block-destructive"
)

// OnDetection is what a flagged span leads to.
type OnDetection string

// The responses to a flagged span.
const (
	DetectLog      OnDetection = "log"
	DetectAsk      OnDetection = "ask"
	DetectWithhold OnDetection = "withhold"
	DetectBlock    OnDetection = "block"
)

// OtherHosts is what happens at a host that nothing else allows. An unknown value asks.
type OtherHosts string

// The responses to an unknown host.
const (
	HostsAsk   OtherHosts = "ask"
	HostsBlock OtherHosts = "block"
	HostsAllow OtherHosts = "allow"
)

// RuleOfTwo is what happens when a run that has read untrusted content and holds
// private data acts outward. An unknown value asks.
type RuleOfTwo string

// The responses to the third fact.
const (
	TwoAsk   RuleOfTwo = "ask"
	TwoBlock RuleOfTwo = "block"
	TwoOff   RuleOfTwo = "off"
)

// Endpoint returns the endpoint that names t. Where the floor names t too, it says which service runs there.
func (r *Rules) Endpoint(t flow.Target) (Endpoint, bool) {
	endpoint, ok := firstEndpoint(r.Endpoints, t)
	if least, named := firstEndpoint(r.Floor.Endpoints, t); named {
		endpoint.Service = least.Service
	}
	return endpoint, ok
}

func firstEndpoint(endpoints []Endpoint, t flow.Target) (Endpoint, bool) {
	for _, endpoint := range endpoints {
		if endpoint.Host.Matches(t) {
			return endpoint, true
		}
	}
	return Endpoint{}, false
}
