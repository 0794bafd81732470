package kube

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Subresources that open a stream into a pod.
var streams = []string{"exec", "attach", "portforward"}

// stream leaves the method and headers out of the summary: when its WebSocket
// GET is refused, kubectl tries again with a SPDY POST.
func (c *apiCall) stream() flow.Operation {
	op := flow.Operation{Effect: min(flow.Write, call.ByMethod(c.Method))}
	query, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		op.Unread = fmt.Errorf("read the query: %w", err)
	}
	op.Summary = strings.Replace(c.subresource, "portforward", "port-forward", 1) +
		" " + c.object(c.name) + c.where() + c.impersonation()
	if container := query.Get("container"); container != "" {
		op.Summary += ", container " + call.Word(container)
	}
	if ports := query["ports"]; len(ports) > 0 {
		op.Summary += ", ports " + call.Word(strings.Join(ports, ","))
	}
	// As the server reads a boolean: any value but these two is true.
	if stdin := query["stdin"]; len(stdin) > 0 && stdin[0] != "0" && !strings.EqualFold(stdin[0], "false") {
		op.Summary += ", with input"
		op.Detail = "What is sent to its standard input is not inspected."
	}
	if command := query["command"]; len(command) > 0 && c.subresource == "exec" {
		op.Summary += ":" + words(command)
	}
	return op
}

func words(list []string) string {
	var b strings.Builder
	for _, word := range list {
		b.WriteString(" " + call.Word(word))
	}
	return b.String()
}

// The kubelet's own reads. Its exec, attach, run and portForward also answer GET.
var kubeletReads = call.Routes{
	"healthz|metrics|stats|pods|runningpods|spec|configz|flagz|statusz|logs",
	"healthz|metrics|stats|logs|containerLogs/**",
}

// proxy is for calls that the server hands to a node, pod or service. What a
// pod does with a GET is not known, so only the kubelet's reads are reads.
func (c *apiCall) proxy() flow.Operation {
	op := c.unknown()
	onward := url.URL{Path: "/" + strings.Join(c.rest, "/"), RawQuery: c.URL.RawQuery}
	op.Summary = "proxy " + strings.Join(call.Methods(c.Request), " or ") + " " + onward.RequestURI() +
		" to " + c.object(c.name) + c.where() + c.impersonation()
	// "NAME:PORT" reaches any port of the node, and the onward path is decoded once more.
	toKubelet := c.is("", "nodes") && !strings.Contains(strings.TrimSuffix(c.name, ":10250"), ":")
	if toKubelet && op.Effect == flow.Write && call.ByMethod(c.Method) == flow.Read && c.Upgrade() == "" &&
		kubeletReads.Match(c.rest) && !slices.ContainsFunc(c.rest, func(s string) bool { return strings.Contains(s, "%") }) {
		op.Effect = flow.Read
	}
	return op
}
