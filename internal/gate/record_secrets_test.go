package gate_test

import (
	"fmt"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

func TestNoCutLeavesTheStartOfAPastedSecret(t *testing.T) {
	const password = "Zq7MadeUpLr9Vb4N"
	for _, cut := range []int{100, 200, 240} {
		c := newChat(t, func(o *setup) {
			o.Rules.OnDetection = policy.DetectBlock
			o.Conceal = strings.NewReplacer(":"+password+"@", ":hidden@").Replace
		})
		const start = "psql -f .env postgres://app:"
		call := `{"command":"` + strings.Repeat("x", cut-len(start)-7) + " " + start + password + `@db/shop"}`
		c.passes("Bash", call)
		c.had("Bash", call, "done")
		c.says("ok")
		c.had("Bash", call, poison)
		c.expect(c.await(c.turn("")), 451, "")
		contains(t, fmt.Sprint(recorded[trace.Payload](c.rig)), "postgres://app:", "not "+password[:3])
	}
}

func TestTheTextAroundADestinationIsNotRecordedIfItIsPrivate(t *testing.T) {
	labels := flow.Untrusted | flow.Private
	c := newChat(t, entries(tool.Entry{Name: "read_email", Labels: &labels}))
	c.readPoisonedInbox()
	p, done := c.asks("send_email", toEve)
	contains(t, p.questions[0].Evidence[0].Passage, "Kindly pass")
	p.answer <- flow.Deny
	c.await(done)
	contains(t, fmt.Sprint(recorded[trace.Lead](c.rig)), "eve@evil.example", "not Kindly pass")
}
