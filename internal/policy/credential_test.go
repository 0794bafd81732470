package policy

import (
	"errors"
	"testing"

	"drawbar/internal/flow"
)

func TestWhoseCredentialARequestHas(t *testing.T) {
	const host = "service.example"
	facts := func(standing flow.Standing, service string, held bool) flow.Facts {
		f := flow.Facts{Target: at(host), Standing: standing, Service: service, Credentials: flow.Credentials{Foreign: "ab12", Held: held}}
		if service != "" {
			f.Operations = []flow.Operation{{Effect: flow.Read}}
		}
		return f
	}
	allowed := Rules{Allow: flow.Hosts{{Host: host}}}
	endpoint := Rules{Endpoints: []Endpoint{{Host: flow.HostPattern{Host: host}, Service: "clickhouse"}}}
	const refused = "deny foreign_credential"
	for _, c := range []struct {
		name  string
		rules Rules
		facts flow.Facts
		want  string
	}{
		{"another key than the user's at the provider", Rules{}, facts(flow.ModelProvider, "", true), refused},
		{"even if its host is allowed", allowed, facts(flow.ModelProvider, "", true), refused},
		{"or at a service", Rules{}, facts(flow.ServiceHost, "github", true), refused},
		{"even with its guardrail off", Rules{Default: ModeOff}, facts(flow.ServiceHost, "github", true), refused},
		{"or at an endpoint", endpoint, facts(flow.ServiceHost, "clickhouse", true), refused},
		{"a host that is not guarded takes any", allowed, facts(flow.Stranger, "", true), "allow"},

		{"with none of the user's known, a public service asks", allowed, facts(flow.ServiceHost, "github", false), "ask network"},
		{"or refuses, if other hosts are blocked", Rules{OtherHosts: HostsBlock}, facts(flow.ServiceHost, "github", false), refused},
		{"or passes, if it is not guarded", Rules{Default: ModeOff}, facts(flow.ServiceHost, "github", false), "allow"},
		{"a signed upload to a bucket asks", allowed, facts(flow.Stranger, "aws", false), "ask network"},
		{"the user's own server takes the project's password", endpoint, facts(flow.ServiceHost, "clickhouse", false), "allow"},

		{"a body that could not be searched asks", allowed,
			flow.Facts{Target: at(host), Credentials: flow.Credentials{Unsearched: errors.New("unknown coding")}}, "ask network"},
	} {
		if got := describe(Decide(&c.rules, &State{}, &c.facts, &Once{}, noon)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
