//go:build e2e

package e2e

import (
	"os"
	"slices"
	"testing"
)

// containers lays out the networks of examples/gateway/compose.yaml with namespaces. The script
// runs where the gateway does, and `agent` runs a command behind a link that leads only there.
const containers = `
ip link set lo up
ip address add 192.0.2.1/32 dev lo
printf '192.0.2.1 gateway-outside collector\n198.51.100.1 gateway\n' > hosts
mount --bind hosts /etc/hosts

unshare --net sh -c 'touch apart; exec sleep 600' & box=$!
"$COLLECTOR" 192.0.2.1:4318 > collected 2>&1 & collector=$!
trap 'kill $box $collector $gateway 2> /dev/null || true' EXIT
until [ -e apart ] && grep -q ready collected; do sleep 0.05; done
ip link add inside type veth peer name eth0 netns $box
ip address add 198.51.100.1/24 dev inside
ip link set inside up
nsenter --target $box --net sh -c 'ip address add 198.51.100.2/24 dev eth0 && ip link set eth0 up'
agent() { nsenter --target $box --net env -i PATH="$PATH" sh -c ". client/env.sh; $1"; }

mkdir client
sh start-gateway client > gateway.log 2>&1 & gateway=$!
until grep -qs 'metrics are at' gateway.log; do kill -0 $gateway || { cat gateway.log; exit 1; }; sleep 0.05; done
`

func TestFleetGatewayExampleIsTheOnlyWayOut(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for from, to := range map[string]string{"start-gateway": "start-gateway", "config.toml": "~/.config/drawbar/config.toml"} {
		content, err := os.ReadFile("../examples/gateway/" + from)
		if err != nil {
			t.Fatal(err)
		}
		u.write(to, string(content))
	}
	token := u.secret("ghp_made0up0gateway0token0123456789abcdef")
	u.setenv("GITHUB_TOKEN="+token, "COLLECTOR="+collectorProgram())

	u.start("unshare", "--map-root-user", "--net", "--mount", "sh", "-ec", containers+`
		agent 'echo "decoy: $GITHUB_TOKEN"'
		agent 'curl -s -X DELETE -H "Authorization: Bearer $GITHUB_TOKEN" -w "write: %{http_code}\n" https://api.github.com/repos/acme/shop'
		agent 'curl -s -w "collector by proxy: %{http_code}\n" http://collector:4318/v1/logs'
		agent 'curl -s -w "metrics by proxy: %{http_code}\n" http://gateway-outside:9464/metrics'
		agent 'curl -s -x gateway:8877 -w "no token: %{http_code}\n" http://collector:4318/'
		agent 'for at in collector:4318 gateway-outside:9464 gateway:9464; do curl -s --noproxy "*" $at || echo "direct to $at: $?"; done'
		curl -s gateway-outside:9464/metrics | grep '^drawbar_decisions_total.* [1-9]'
		kill $gateway; wait $gateway
		drawbar export`,
	).expect(0, "decoy: ghp_", "blocked by Drawbar Guardrails", "write: 403", "collector by proxy: 403", "metrics by proxy: 403", "no token: 407",
		"direct to collector:4318: 7", "direct to gateway-outside:9464: 7", "direct to gateway:9464: 7",
		`{cause="guardrail",outcome="deny"} 1`, `{cause="network",outcome="deny"} 2`, "waiting:   0 events")

	if records := otlpRecords(u.read("collected")); !slices.ContainsFunc(records, func(r map[string]string) bool {
		return r["name"] == "drawbar.decision" && r["outcome"] == "deny" && r["service"] == "github"
	}) {
		t.Errorf("the collector did not hear of the refusal: %v", records)
	}
}
