// Package patience knows how long real clients wait for a reply, so that a request
// that is held for a person ends in our message rather than in a silent time-out.
package patience

import (
	"strings"
	"time"

	"drawbar/internal/flow"
)

// A Client says how a request can be held. The zero value waits as long as it takes.
type Client struct {
	// KeepAlive says that "100 Continue" restarts its time-out. Node's fetch would fail on one.
	KeepAlive bool
	// Limit, if not zero, is how long it can be held before it must be refused.
	Limit time.Duration
}

// Each is known by a word in its User-Agent, in lower case.
var clients = []struct {
	word string
	Client
}{
	{"botocore", Client{KeepAlive: true}},
	{"aws-cli/", Client{KeepAlive: true}},
	{"git-lfs/", Client{KeepAlive: true}},
	{"elasticsearch-py/", Client{KeepAlive: true}},
	{"opensearch-py/", Client{KeepAlive: true}},
	{"pip/", Client{KeepAlive: true}},
	// These give up after 30 s by default.
	{"aws-sdk-java/", Client{Limit: 25 * time.Second}},
	{"clickhouse-js/", Client{Limit: 25 * time.Second}},
	{"elasticsearch-js/", Client{Limit: 25 * time.Second}},
}

// Of returns what is known of r's client.
func Of(r *flow.Request) Client {
	agent := strings.ToLower(r.Header.Get("User-Agent"))
	for _, known := range clients {
		if strings.Contains(agent, known.word) {
			return known.Client
		}
	}
	// client-go tells the server its own time-out, as kubectl's --request-timeout sets it.
	if timeout, err := time.ParseDuration(r.URL.Query().Get("timeout")); err == nil && timeout > 0 && strings.Contains(agent, "kubernetes/") {
		return Client{Limit: timeout - timeout/5}
	}
	return Client{}
}
