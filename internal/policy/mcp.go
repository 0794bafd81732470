package policy

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

// A vetting is what a call's judgement took into account. The agent and the gateway may have
// different names for a tool, with different settings, so a pass covers no more than this.
type vetting struct {
	asked   bool // it needed a person's yes
	calm    bool // it would have needed none had it been outward
	crossed string
}

// message judges what an MCP server has sent.
func (j *judgement) message() {
	j.detection()
	for i := range j.Needs {
		need := &j.Needs[i]
		need.Question.Title = "Possible " + need.Finding.Detector() + " from " + j.mcpServer()
	}
	changed := j.facts.MCP.Changed
	if changed == "" {
		return
	}
	k := key{kind: pinKey, service: j.facts.MCP.Server, digest: flow.DigestOf(changed)}
	subject := "changed definitions of " + j.mcpServer()
	if j.state.unwanted[k] {
		j.deny(blocked(Tool, "definition_changed", subject, "nobody has accepted them", "they are asked about again in the next run"))
		return
	}
	j.require(Need{
		Cause: Tool, exact: k, broad: k, subject: subject, removable: true,
		Question: flow.Question{Title: "An MCP server has changed what it tells the model", Operation: j.facts.MCP.Server, Detail: changed},
	})
}

func (j *judgement) mcpServer() string { return "the MCP server " + j.facts.MCP.Server }

// pinChoices returns the answers to a question about changed definitions, or else nil.
func (d Decision) pinChoices() []flow.Choice {
	if len(d.Needs) == 0 || !d.needsOnly(func(n Need) bool { return n.exact.kind == pinKey }) {
		return nil
	}
	return []flow.Choice{{Answer: flow.AllowOnce, Label: "Accept, and pin the new definitions"}, {Answer: flow.Deny, Label: "Go on without them"}}
}

// audience keeps one server's token from another.
func (j *judgement) audience() {
	if owner := j.facts.MCP.TokenOf; owner != "" {
		j.deny(Reason{
			Cause: Credential, Code: "token_audience", Status: http.StatusUnavailableForLegalReasons, Subject: "token of " + owner,
			Message: "Drawbar blocked this request: credential for the MCP server " + owner + " may not be sent to " + j.facts.MCP.Server + ".",
			Hint:    "if one token is for both, name both hosts in a [[credential]] entry",
		})
	}
}

// onlyCarries reports whether all that the request could take out is in messages that are judged by themselves.
func (j *judgement) onlyCarries() bool { return j.facts.MCP.Carrier && len(j.facts.Carried) == 0 }

// vet puts the questions about a call, but for those that its pass has settled.
func (j *judgement) vet(call *flow.Call, profile tool.Profile, subject string, outward bool, passed *vetting) {
	mcp := &j.facts.MCP
	j.Passed = passed != nil
	if passed == nil {
		passed = &vetting{}
	}
	if call.Server != "" {
		j.vetted = vetting{calm: j.weigh() == calm, crossed: strings.Join(mcp.Crossed, ", ")}
	}
	always := profile.Mode == tool.Ask || call.Doubt != "" || mcp.Blind && !mcp.Fetch && (profile.Mode == "" || outward && j.rules.Tools.Floor.Doubts(call.Name))
	if !passed.asked && (always || outward && !passed.calm && j.weigh() != calm) {
		j.vetted.asked = true
		j.askCall(call, subject, outward)
	}
	if j.vetted.crossed != "" && j.vetted.crossed != passed.crossed {
		j.askCrossing(call, subject)
	}
}

// askCrossing is for a call that would show one server what others have returned.
func (j *judgement) askCrossing(call *flow.Call, subject string) {
	what := "data from " + j.vetted.crossed + " to " + j.mcpServer()
	broad := key{kind: crossingKey, server: call.Server, detail: j.vetted.crossed}
	exact := broad
	exact.service, exact.digest = call.Name, call.Identity
	question := flow.Question{Title: "It would pass " + what, Operation: call.Name, Covers: "every call that passes " + what}
	if len(j.Needs) == 0 {
		question.Title = "C" + subject[1:] + " that would pass " + what
		question.Detail, question.Tool, question.Arguments = call.Shown, call.Name, call.Shown
	}
	j.require(Need{Cause: Flow, exact: exact, broad: broad, subject: subject + " with " + what, outward: true, Question: question})
}

// at names the server that a call goes to, if it is known.
func (j *judgement) at() string {
	switch {
	case j.facts.MCP.Server == "":
		return ""
	case !j.facts.MCP.Message: // only its name says so
		return " (taken for a tool of " + j.facts.MCP.Server + ")"
	}
	return " at " + j.facts.MCP.Server
}
