package policy

import (
	"testing"

	"drawbar/internal/flow"
)

func TestANewLogInAlwaysAsksAndABarredUseIsRefused(t *testing.T) {
	rules, state := &Rules{OtherHosts: HostsAllow, Default: ModeOff}, &State{}
	facts := &flow.Facts{Target: at("issuer.example"), Standing: flow.ModelProvider}
	facts.Credentials.NewLogin = &flow.NewLogin{Name: "agent subscription", Account: "ada@example.com"}
	decision := Decide(rules, state, facts, &Once{}, noon)
	if choices := decision.Choices(); decision.Outcome != Ask || len(choices) != 2 || choices[0].Answer != flow.AllowOnce {
		t.Errorf("got %s with %v, want a question with no standing yes", describe(decision), choices)
	}
	facts.Credentials.Barred = "it would make a key"
	if got := describe(Decide(rules, state, facts, &Once{}, noon)); got != "deny credential_barred" {
		t.Errorf("got %q", got)
	}
}
