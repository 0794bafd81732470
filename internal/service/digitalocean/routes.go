package digitalocean

import (
	"errors"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

var revokes = call.Always("revokes the old key")

var version2 = call.Table{
	// These answer with the address of a shell in the running app.
	ActingGets: call.Routes{"apps/*/components/*/exec", "apps/*/deployments/*/components/*/exec"},
	ReadingPosts: call.Routes{
		"apps/propose",
		"apps/*/rollback/validate",
		"apps/metrics/bandwidth_daily",
		"registry|registries/validate-name",
		"insights/query/*/logs|traces|spans/search",
		"agents/sessions/policy/validate",
		"action-gateway/output-views/preview",
	},
	Changes: []call.Rule{
		{Route: "droplets/*/actions", Judge: dropletAction},
		{Route: "droplets/actions", Judge: dropletAction},
		{Route: "images|volumes|nfs|reserved_ips|reserved_ipv6|floating_ips/*/actions", Judge: otherAction},
		{Route: "volumes/actions", Judge: otherAction},
		{Route: "droplets/*/destroy_with_associated_resources/retry", Judge: call.Always("")},
		{Route: "registry|registries/*/garbage-collection", Judge: call.Always("deletes unreferenced data")},
		{Route: "kubernetes/clusters/*/node_pools/*/recycle", Judge: call.Always("replaces nodes")},
		{Route: "kubernetes/clusters/*/node_pools/*", Judge: call.ByParams(poolLoss)},
		{Route: "images/*/account_transfer", Judge: call.Always("gives the image away")},
		{Route: "vector-databases/*/backups/*/restore", Judge: call.Always("replaces the data")},
		{Route: "agents/sessions/*/checkpoints/*/rollback", Judge: call.Always("discards later work")},
		{Route: "agents/triggers/*/rotate-secret", Judge: revokes},
		{Route: "gen-ai/agents/*/api_keys/*/regenerate", Judge: revokes},
		{Route: "gen-ai/models/api_keys/*/regenerate", Judge: revokes},
		{Route: "partner_network_connect/attachments/*/service_key", Judge: revokes},
	},
	// Removing a firewall's or a load balancer's rule is not one: the rule is lost.
	Unlinks: call.Routes{
		"firewalls/*/droplets|tags",
		"load_balancers/*/droplets",
		"tags/*/resources",
		"kubernetes/registry|registries",
		"gen-ai/agents/*/guardrails|knowledge_bases|child_agents/*",
		"databases/*/online-migration/*", // stops it
		// The origin fills these again.
		"cdn/endpoints/*/cache",
		"load_balancers/*/cache",
	},
	SecretValues: call.Routes{"apps", "apps/*"}, // the spec's environment
}

var version1 = call.Table{
	ReadingPosts: call.Routes{"oauth/token|refresh"},
	Changes:      []call.Rule{{Route: "oauth/revoke", Judge: call.Always("")}, {Route: "signals/deletions", Judge: call.Always("")}},
}

var errNoType = errors.New("the action has no type")

// dropletAction is destructive for the two actions that replace the disk.
func dropletAction(r *flow.Request) call.Verdict {
	params, err := call.ReadParams(r)
	switch {
	case err != nil:
		return call.Unread(err)
	case params["type"] == nil:
		return call.Unread(errNoType)
	case params.Has("type", "rebuild"), params.Has("type", "restore"):
		return call.Destroys(params.Describe("type") + ", which replaces the disk")
	}
	return call.Verdict{Effect: flow.Write, Note: params.Describe("type")}
}

// otherAction attaches, copies or grows something. The type is read only to be shown.
func otherAction(r *flow.Request) call.Verdict {
	params, err := call.ReadParams(r)
	return call.Verdict{Effect: flow.Write, Note: params.Describe("type"), Unread: err}
}

func poolLoss(params call.Params) string {
	if params.Has("count", "0") {
		return "deletes every node"
	}
	return ""
}
