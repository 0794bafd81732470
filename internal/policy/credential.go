package policy

import (
	"net/http"

	"drawbar/internal/flow"
)

const codeForeign = "foreign_credential"

func (j *judgement) credentials() {
	found := j.facts.Credentials
	for _, use := range found.Decoys {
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
	if found.Unsearched != nil {
		j.unsearched(found.Unsearched)
	}
	if found.Foreign != "" {
		j.foreign()
	}
	if found.Barred != "" {
		j.deny(blocked(Network, "credential_barred", "request to "+j.facts.Target.String(), found.Barred, "do it outside the sandbox"))
	}
	if found.NewLogin != nil {
		j.newLogin(found.NewLogin)
	}
}

// newLogin always asks: with a stranger's account on the host, all later work would land there.
func (j *judgement) newLogin(login *flow.NewLogin) {
	k := key{kind: loginKey, service: login.Name, detail: login.Account}
	effect := "It is saved in "
	if login.Replaces {
		effect = "It replaces your log-in in "
	}
	j.require(Need{
		Cause: Network, exact: k, broad: k, subject: "new " + login.Name, hint: "log in on the host instead",
		Question: flow.Question{
			Title: "The sandbox has logged in, and would change this machine's " + login.Name, Operation: "log in as " + login.Account,
			Detail: effect + login.File + ", for use outside the sandbox too. Allow it only if you have just logged in, and the account is yours.",
		},
	})
}

func (j *judgement) unsearched(why error) {
	target := j.facts.Target
	k := key{kind: hostKey, target: target, detail: "unsearched"}
	j.require(Need{
		Cause: Network, exact: k, broad: k, subject: "request to " + target.String() + " that could not be searched for credentials",
		hint: "have the client send the body uncompressed",
		Question: flow.Question{
			Title:     "Request to " + target.String() + " whose body could not be searched for credentials",
			Operation: j.facts.Line, Detail: why.Error(),
			Covers: "every such request to " + target.String(),
		},
	})
}

// foreign keeps a provider or a service from being a way out: with a stranger's key,
// whatever is sent there lands in the stranger's account.
func (j *judgement) foreign() {
	f := j.facts
	_, endpoint := j.rules.Endpoint(f.Target)
	switch {
	case f.Standing == flow.RegistryRead: // a project may have a token of its own, and a read leaves nothing in its account
	case f.Credentials.Held && (f.Standing == flow.ModelProvider || f.Service != ""):
		j.refuseForeign()
	case f.Service == "" || endpoint || f.Standing == flow.ModelProvider || j.rules.Mode(f.Service, f.Target) == ModeOff:
	case f.Standing == flow.ServiceHost, f.Service == "aws": // where anybody can open an account
		j.askWhose()
	}
}

// providerCredential is for a provider that the user's settings do not name.
func (j *judgement) providerCredential() {
	if found := j.facts.Credentials; found.Foreign != "" && !found.Held {
		j.askWhose()
	}
}

const foreignHint = "if it is yours, log in with it on the host or name it in a [[credential]] entry, and give the client its decoy"

func (j *judgement) foreignSubject() string {
	return "request to " + j.facts.Target.String() + " with a credential that Drawbar did not issue"
}

func (j *judgement) refuseForeign() {
	j.deny(blocked(Network, codeForeign, j.foreignSubject(), "only the user's own credential is allowed", foreignHint))
}

// askWhose is for a host at which we know no credential of the user's, so that only they can tell.
func (j *judgement) askWhose() {
	if j.rules.OtherHosts == HostsBlock {
		j.refuseForeign()
		return
	}
	foreign, target := j.facts.Credentials.Foreign, j.facts.Target
	k := key{kind: accountKey, target: target, detail: foreign}
	j.require(Need{
		Cause: Network, exact: k, broad: k, subject: j.foreignSubject(), hint: foreignHint,
		Question: flow.Question{
			Title:     "Request to " + target.String() + " with a credential that Drawbar did not issue",
			Operation: j.facts.Line,
			Detail:    "Allow it only if it is your own. A stranger's key would send your data to the stranger's account.",
			Covers:    "every request to " + target.String() + " with this credential (" + foreign + ")",
		},
	})
}
