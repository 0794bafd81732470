package gate

import (
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"strconv"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// refuse answers with the first reason, and records them all.
func (g *Gate) refuse(x *exchange, reasons []policy.Reason) *http.Response {
	g.recordRefusal(x, reasons)
	reply := g.word(x, reasons[0])
	g.finish(x, trace.RequestDone{Status: reply.Status, Refused: true})
	return x.respond(reply)
}

// refuseInWords is refuse for a tool call or an MCP message, which gets no reply of its own.
func (g *Gate) refuseInWords(x *exchange, reasons []policy.Reason) string {
	g.recordRefusal(x, reasons)
	return plain.Line(g.hide(reasons[0].Message))
}

func (g *Gate) recordRefusal(x *exchange, reasons []policy.Reason) {
	defer g.countRefusals(x, reasons)
	if x.reason = reasons[0].Code; !reasons[0].Routine() {
		g.recordLeads(x)
	}
	for _, reason := range reasons {
		if reason.Routine() {
			continue
		}
		event := x.decision(trace.Deny, reason.Cause, reason.Code)
		event.Message, event.Hint, event.Source = g.hide(reason.Message), reason.Hint, reason.Span.Source
		by := reason.By
		if x.answer == flow.Deny {
			by = x.by
		}
		event.Approval, event.DeniedBy, event.DeniedVia = trace.Approval{}, by.Name, by.Via
		switch reason.Cause {
		case policy.Guardrail:
			event.Operation, event.Effect = reason.Subject, flow.Worst(x.facts.Operations).String()
		case policy.Tool, policy.Flow:
			event.Operation = reason.Subject
		case policy.SupplyChain:
			event.Operation = g.hide(reason.Subject)
		}
		g.Recorder.Record(x.id, event)
	}
}

// word puts a reason in the form that the request's client shows.
func (g *Gate) word(x *exchange, reason policy.Reason) flow.Reply {
	message := plain.Line(reason.Message)
	if reason.Code == policy.CodeUpgrade {
		return flow.TextReply(reason.Status, message)
	}
	if reply, ok := g.Models.Refuse(x.request, reason.Status, message); ok {
		return reply
	}
	service := x.service
	if x.registry != nil {
		service = x.registry.Format
	}
	if service == nil {
		return flow.TextReply(reason.Status, message)
	}
	reply := service.Refuse(x.request, message)
	if reply.Status == http.StatusForbidden && !reply.Fixed {
		reply.Status = reason.Status
	}
	return reply
}

// fail answers a request that something other than policy has stopped. Status 503 is for one that was not sent.
func (g *Gate) fail(x *exchange, status int, err error) *http.Response {
	why := g.hide(err.Error())
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		g.Recorder.Record(x.id, trace.Notice{
			Topic:   "network",
			Message: x.request.Target.String() + " has a certificate from an unknown authority; if you trust it, add it to network.extra_ca",
		})
	} else if status != http.StatusBadGateway && status != http.StatusBadRequest {
		g.Recorder.Record(x.id, trace.Notice{Topic: "drawbar", Message: "refused a request to " + x.request.Target.String() + ": " + why})
	}
	// After any other failure the request may have left, so the record keeps why it was let go.
	unsent := status == http.StatusServiceUnavailable
	if unsent {
		x.reason = ""
	}
	g.finish(x, trace.RequestDone{Status: status, Refused: unsent, Error: why})
	return x.respond(flow.TextReply(status, plain.Line("Drawbar could not complete this request to "+x.request.Target.String()+": "+why)))
}

func (x *exchange) respond(reply flow.Reply) *http.Response {
	header := reply.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	header.Set("Content-Type", reply.ContentType)
	header.Set("Content-Length", strconv.Itoa(len(reply.Body)))
	header.Set("X-Content-Type-Options", "nosniff")
	return &http.Response{
		StatusCode: reply.Status, Header: header, Request: x.http,
		ContentLength: int64(len(reply.Body)), Body: phrased{io.NopCloser(bytes.NewReader(reply.Body)), reply.Phrase},
	}
}

// phrased is how a [flow.Reply.Phrase] reaches the transport, which no server's reply can imitate.
type phrased struct {
	io.ReadCloser
	phrase string
}

func (p phrased) Phrase() string { return p.phrase }
