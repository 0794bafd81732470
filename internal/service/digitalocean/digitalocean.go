// Package digitalocean classes calls to DigitalOcean's API by method and route, and
// a Droplet's actions by their type.
package digitalocean

import (
	"net/http"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

// Spaces, apps, functions and clusters have hosts of their own, which customers control.
var ownHosts = call.Hosts{"api.digitalocean.com": true, "cloud.digitalocean.com": true}

var api = call.API{Locate: locate}

// Service is the DigitalOcean guardrail.
type Service struct{}

// Name implements [flow.Service].
func (Service) Name() string { return "digitalocean" }

// Match implements [flow.Service].
func (Service) Match(r *flow.Request) flow.Match { return ownHosts.Match(r.Target) }

// Inspect implements [flow.Service].
func (Service) Inspect(r *flow.Request) []flow.Operation { return []flow.Operation{api.Inspect(r)} }

// Refuse implements [flow.Service].
func (Service) Refuse(_ *flow.Request, message string) flow.Reply {
	return flow.JSONReply(http.StatusForbidden, map[string]string{"id": "forbidden", "message": message})
}

// locate gives each resource a scope of its own, such as "droplets/42".
func locate(_ string, segments []string) call.Place {
	place := call.Place{Table: &version2}
	// An endpoint may be a gateway that keeps the API below a prefix.
	for i, segment := range segments {
		if segment == "v1" || segment == "v2" {
			if place.Path = segments[i+1:]; segment == "v1" {
				place.Table = &version1
			}
			break
		}
	}
	depth := 2
	for _, collection := range nestedCollections {
		if _, ok := collection.Cut(place.Path); ok {
			depth = strings.Count(string(collection), "/") + 2
			break
		}
	}
	place.Scope = strings.Join(place.Path[:min(len(place.Path), depth)], "/")
	// Parts of the API are Rails, which takes "retry.json" for "retry".
	if last := len(place.Path) - 1; last >= 0 {
		place.Path[last] = strings.TrimSuffix(place.Path[last], ".json")
	}
	return place
}

// nestedCollections have a name of more than one segment, which a resource's id follows.
var nestedCollections = call.Routes{
	"gen-ai/anthropic|openai|models/*",
	"monitoring/sinks/destinations",
	"account|action-gateway|add-ons|agents|cdn|functions|gen-ai|insights|kubernetes|monitoring/*",
	"partner_network_connect|security|spaces|uptime/*",
	"droplets/autoscale",
	"microvms/checkpoints",
	"nfs/snapshots|shares|access_points",
	"volumes/snapshots",
}
