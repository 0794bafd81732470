package servicetest

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"

	"drawbar/internal/body"
	"drawbar/internal/flow"
)

// Refusal ends the message of each of a [Guard]'s refusals.
const Refusal = "refused by the test's guard"

// A Guard stands between a real client and a server. It passes reads to Next,
// and has Service refuse everything else.
type Guard struct {
	Service flow.Service
	Next    http.Handler

	mu      sync.Mutex
	refused []flow.Operation
}

func (g *Guard) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	target, err := flow.ParseTarget(req.Host, req.TLS != nil)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	spool := body.NewSpool(req.Body, req.ContentLength, req.Header, "")
	defer spool.Close()
	r := &flow.Request{Method: req.Method, Target: target, URL: req.URL, Header: req.Header, Length: req.ContentLength, Body: spool}
	ops := slices.DeleteFunc(g.Service.Inspect(r), func(op flow.Operation) bool { return op.Effect == flow.Read })
	if len(ops) == 0 {
		onward := *req
		onward.Body = io.NopCloser(spool.Original())
		g.Next.ServeHTTP(w, &onward)
		return
	}
	g.mu.Lock()
	g.refused = append(g.refused, ops...)
	g.mu.Unlock()
	reply := g.Service.Refuse(r, ops[0].Summary+": "+Refusal)
	maps.Copy(w.Header(), reply.Header)
	w.Header().Set("Content-Type", reply.ContentType)
	w.WriteHeader(reply.Status)
	_, _ = w.Write(reply.Body) // the test sees a client that left
}

// Refused returns the operations refused since it was last called.
func (g *Guard) Refused() []flow.Operation {
	g.mu.Lock()
	defer g.mu.Unlock()
	refused := g.refused
	g.refused = nil
	return refused
}
