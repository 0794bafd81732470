package aws

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/service/call"
)

// maxSummarySQL is in characters. The detail has the rest.
const maxSummarySQL = 2000

// A reading is one operation that a request may be, and where its parameters are.
type reading struct {
	op      *catalog.Operation
	labels  form   // from the path
	inForm  bool   // the body is a form, if there is one
	posted  form   // that form
	object  bool   // the body is an upload, and is never opened
	subject string // what it acts on, if the parameters do not say
	note    string
}

func (c *apiCall) judge(r reading) flow.Operation {
	op := r.op
	judged := flow.Operation{Effect: op.Effect, Scope: op.API.Name}
	// A body of no stated length may be a stream that waits for the reply, so it is opened only if it decides.
	decides := len(op.Rules) > 0
	p := c.parameters(r, decides || op.Effect != flow.Read && c.Length > 0)

	judged.Effect = min(judged.Effect, p.effect)
	switch {
	case decides && p.err != nil:
		judged.Effect, judged.Unread = flow.Destructive, p.err
	case judged.Effect != flow.Read && c.isDryRun(r, p):
		judged.Effect, r.note = flow.Read, "dry run"
	case len(p.statements) == 0 && slices.ContainsFunc(op.Rules, func(rule catalog.Rule) bool { return rule.SQL }):
		judged.Effect = min(judged.Effect, flow.Write)
	}

	words := append([]string{op.API.Name, op.Name, r.subject}, p.names()...)
	if len(p.causes) > 0 {
		words = append(words, "with "+strings.Join(p.causes, ", "))
	}
	if r.note != "" {
		words = append(words, "("+r.note+")")
	}
	judged.Summary = strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
	if len(p.statements) > 0 {
		judged.Summary += ": " + plain.Line(plain.Clip(strings.Join(p.statements, "; "), maxSummarySQL))
	}
	if judged.Effect != flow.Read {
		judged.Detail = p.detail()
	}
	return judged
}

// isDryRun wants one request for a dry run, spelled as the model has it, where the server
// is sure to look. Emulators do not count: moto carries out many of them.
func (c *apiCall) isDryRun(r reading, p *parameters) bool {
	name := r.op.DryRunName
	if name == "" || c.host.kind != apiHost || !slices.Contains(c.host.apis, r.op.API) || c.queryErr != nil {
		return false
	}
	inQuery, asked := c.query.values(name), field{name, "true"}
	switch {
	case r.inForm:
		// The server may ignore the part that lacks the action.
		part, other := c.query, r.posted
		if len(part.values("Action")) == 0 {
			part, other = other, part
		}
		return len(part.values(name)) == 1 && slices.Contains(part, asked) && len(other.values(name))+len(other.values("Action")) == 0 &&
			len(part.values("Action"))+len(part.values("Operation"))+len(other.values("Operation")) == 1
	case r.op.DryRunIn == "header":
		return len(inQuery) == 0 && slices.Equal(c.Header.Values(name), []string{"DryRun"})
	case r.op.DryRunIn == "query":
		return len(inQuery) == 1 && slices.Contains(c.query, asked)
	}
	return len(inQuery) == 0 && p.err == nil && p.mentionsDryRun && onlyTrue(p.json, name)
}

// onlyTrue reports whether the JSON object has name as true, and no other spelling of it.
func onlyTrue(content []byte, name string) bool {
	var members map[string]jsontext.Value
	if call.Unmarshal(content, &members) != nil {
		return false
	}
	for other := range members {
		if other != name && strings.EqualFold(other, name) {
			return false
		}
	}
	return string(members[name]) == "true"
}
