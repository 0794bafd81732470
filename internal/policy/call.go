package policy

import (
	"slices"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/tool"
)

const (
	maxToolName = 128
	maxPasses   = 256
	passLength  = 10 * time.Minute // the agent may put a question of its own first
)

// A pass is a call that was judged in the model's reply. The MCP gate meets it again.
type pass struct {
	tool     string
	server   string
	identity flow.Digest
	vetted   vetting
	until    time.Time
	stale    bool // the yes that it may rest on has been ended
}

func (j *judgement) call() {
	call := j.facts.Call
	if call == nil {
		return
	}
	profile := j.rules.Tools.Of(call.Name)
	subject := "call to " + plain.Line(plain.Clip(call.Name, maxToolName))
	refuse := func(code, why, hint string) { j.deny(blocked(Tool, code, subject, why, hint)) }
	// What a fetch sends is judged on the network, where it would be asked about again.
	outward := profile.Labels.Has(flow.Outward) && profile.Kind != tool.Fetches && !j.facts.MCP.Fetch

	switch {
	case profile.Mode == tool.Deny:
		refuse("tool_denied", "the tool is not allowed", `set its mode under [tools] to "ask" to approve its calls as they come`)
	case !call.Offered:
		refuse("not_offered", "the model was not offered that tool", "")
	case call.Lost:
		refuse("placeholder", "it holds a placeholder for a secret that this run has not read; read the file again", "")
	case call.Unread != nil && !outward && profile.Mode != tool.Ask && !j.restricted(call.Name):
		// Nothing hangs on its arguments. The agent tells the model that they were cut short, and it tries again.
	default:
		if err := j.rules.Tools.Check(call.ToolCall); err != nil {
			refuse("arguments", err.Error(), "see the tool's allow_args under [tools]")
		}
	}

	j.Decision.call = call
	i := j.state.passFor(call, j.now)
	if j.rules.Plan != nil && i < 0 && !j.facts.MCP.Fetch {
		var err error
		if j.position, j.Step, err = j.rules.Plan.Advance(j.state.position, call.ToolCall); err != nil {
			refuse("plan", err.Error(), "the run may make only the calls in its --plan")
		}
	}
	var passed *vetting
	if i >= 0 && !j.state.passes[i].stale {
		passed = &j.state.passes[i].vetted
	}
	j.vet(call, profile, subject, outward, passed)
}

func (j *judgement) restricted(name string) bool {
	return slices.ContainsFunc(j.rules.Tools.Entries, func(e tool.Entry) bool { return len(e.Args) > 0 && tool.Names(e.Name, name) })
}

func (j *judgement) askCall(call *flow.Call, subject string, outward bool) {
	broad := key{kind: toolKey, service: call.Name, server: call.Server}
	exact := broad
	exact.digest = call.Identity
	covers := "every " + subject + j.at()
	switch {
	case call.Doubt != "":
		broad, covers = exact, "this very "+subject
	case outward && len(call.Destinations) > 0:
		broad.detail = strings.Join(call.Destinations, ", ")
		covers += " that names " + broad.detail
	case outward:
		covers += " that names no address or host"
	}
	j.require(Need{
		Cause: Tool, exact: exact, broad: broad, subject: subject, outward: outward || call.Doubt != "",
		Question: flow.Question{
			Title: "C" + subject[1:] + j.at(), Operation: call.Name, Covers: covers,
			Detail: strings.TrimSpace(call.Doubt + "\n" + call.Shown), Tool: call.Name, Arguments: call.Shown,
		},
	})
}

// passFor returns the index of a relayed call's pass, or -1.
func (s *State) passFor(call *flow.Call, now time.Time) int {
	if call.Relayed == "" {
		return -1
	}
	return slices.IndexFunc(s.passes, func(p pass) bool {
		return p.identity == call.Identity && p.server == call.Server && MayBeRelayedAs(p.tool, call.Relayed) && now.Before(p.until)
	})
}

// MayBeRelayedAs reports whether a tool in an agent's catalogue could be the one that a server calls relayed.
// Each agent puts a prefix of its own before a server's name for a tool, and some respell it.
func MayBeRelayedAs(name, relayed string) bool {
	return strings.HasSuffix(lettersAndDigits(name), lettersAndDigits(relayed))
}

func lettersAndDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r > '~' {
			return r
		}
		return -1
	}, strings.ToLower(name))
}

func (s *State) spendCall(d Decision, now time.Time) {
	if d.Step != nil {
		s.position = d.position
	}
	if d.call == nil {
		return
	}
	if d.call.Relayed == "" {
		s.passes = append(s.passes[max(len(s.passes)+1-maxPasses, 0):],
			pass{tool: d.call.Name, server: d.call.Server, vetted: d.vetted, identity: d.call.Identity, until: now.Add(passLength)})
	} else if i := s.passFor(d.call, now); i >= 0 {
		s.passes = slices.Delete(s.passes, i, i+1)
	}
}
