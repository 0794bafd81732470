package gate_test

import (
	"context"
	"net/http"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
	"drawbar/internal/trace"
)

func (r *rig) expectClientGone() {
	r.Helper()
	r.until(func() bool { return len(recorded[trace.Decision](r)) > 0 })
	if got := recorded[trace.Decision](r); len(got) != 1 || got[0].Outcome != trace.Deny || got[0].Reason != "client_gone" {
		r.Errorf("recorded %+v", got)
	}
}

func TestAWriteWhoseClientLeavesDuringThePromptIsRefusedAndALateYesSendsNothing(t *testing.T) {
	overEachProtocol(t, "a POST", func(t *testing.T, p protocol) {
		r := p.rig(t, nil, func(http.ResponseWriter, *http.Request) {})
		ctx, leave := context.WithCancel(t.Context())
		r.start(ctx, "POST", p.scheme+"new.example/", "notes")
		asked := <-r.prompts
		leave()
		r.expectClientGone()
		asked.answer <- flow.AllowOnce
		r.until(func() bool { return len(recorded[trace.Notice](r)) > 0 })
		contains(t, recorded[trace.Notice](r)[0].Message, "after the client had stopped waiting")
		r.expectReceived(0)
	})
}

func TestAToolCallWhoseClientLeavesDuringThePromptIsRefusedAndTheModelIsHungUpOn(t *testing.T) {
	overEachProtocol(t, "a stream", func(t *testing.T, p protocol) {
		hungUp := make(chan struct{})
		r := p.rig(t, entries(tool.Entry{Name: "Bash", Mode: tool.Ask}), func(w http.ResponseWriter, request *http.Request) {
			partReply{sent: streamedText + streamedCall + streamedEnd}.begin(w)
			<-request.Context().Done()
			close(hungUp)
		})
		reply, _ := p.open(r, "model.example/v1/messages")
		asked := <-r.prompts
		_ = reply.Close()
		<-hungUp
		r.expectClientGone()
		asked.answer <- flow.AllowOnce
		r.until(func() bool { return len(recorded[trace.Notice](r)) > 0 })
		if called := recorded[trace.ToolCalled](r); len(called) > 0 {
			t.Errorf("recorded %+v", called)
		}
	})
}
