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
	Plan        *plan.Plan // from --plan; nil if there is none
}

// An Endpoint says which service a host runs.
type Endpoint struct {
	Host    flow.HostPattern
	Service string
	Mode    Mode // "" leaves it to the service's mode
}

// Mode is how strictly a service is guarded. An unknown mode asks.
type Mode string

// The guardrail modes.
const (
	ModeOff              Mode = "off"               // everything passes
	ModeAsk              Mode = "ask"               // writes and destructive calls ask
	ModeBlockDestructive Mode = "block-destructive" // writes pass; destructive calls are refused
	ModeReadOnly         Mode = "read-only"         // only reads pass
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

// Endpoint returns the endpoint that names t.
func (r *Rules) Endpoint(t flow.Target) (Endpoint, bool) {
	for _, endpoint := range r.Endpoints {
		if endpoint.Host.Matches(t) {
			return endpoint, true
		}
	}
	return Endpoint{}, false
}
