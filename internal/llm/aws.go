package llm

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
)

// OnBedrock reports whether route is one of Bedrock's operations on a model, whose id may hold slashes.
func OnBedrock(route string, operations ...string) bool {
	return strings.Contains(route, "/model/") && EndsWith(route, operations...)
}

// BedrockRefusal words message as an error that AWS's clients know, and do not retry unless it is ours.
func BedrockRefusal(status int, message string) flow.Reply {
	kind := "AccessDeniedException"
	switch {
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge:
		kind = "ValidationException"
	case status >= http.StatusInternalServerError:
		kind = "InternalServerException"
	}
	reply := flow.JSONReply(status, map[string]string{"message": message})
	reply.Header = http.Header{"X-Amzn-Errortype": {kind}}
	return reply
}
