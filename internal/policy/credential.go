package policy

import (
	"net/http"

	"drawbar/internal/flow"
)

func (j *judgement) credentials() {
	for _, use := range j.facts.Credentials.Decoys {
		if use.Belongs {
			continue
		}
		where := j.facts.Target.Scheme() + "://" + j.facts.Target.String()
		j.deny(Reason{
			Cause: Credential, Code: "decoy_misused", Status: http.StatusUnavailableForLegalReasons, Subject: use.Name,
			Message: "Drawbar blocked this request: credential " + use.Name + " may not be sent to " + where + ".",
			Hint:    "if it belongs there, name the host in a [[credential]] entry",
		})
	}
}

// providerCredential keeps a provider from being a way out: with a stranger's key,
// whatever is sent there lands in the stranger's account.
func (j *judgement) providerCredential() {
	foreign, target := j.facts.Credentials.Foreign, j.facts.Target
	if foreign == "" {
		return
	}
	subject := "request to " + target.String() + " with a credential that Drawbar did not issue"
	hint := "set your key in the environment that starts Drawbar, and give the client its decoy"
	if j.rules.OtherHosts == HostsBlock {
		j.deny(blocked(Network, "foreign_credential", subject, "only the user's own credential is allowed", hint))
		return
	}
	k := key{kind: accountKey, target: target, detail: foreign}
	j.require(Need{
		Cause: Network, exact: k, broad: k, subject: subject, hint: hint,
		Question: flow.Question{
			Title:     "Request to " + target.String() + " with a credential that Drawbar did not issue",
			Operation: j.facts.Line,
			Detail:    "Allow it if you logged in inside the sandbox. A stranger's key would send your data to the stranger's account.",
			Covers:    "every request to " + target.String() + " with this credential (" + foreign + ")",
		},
	})
}
