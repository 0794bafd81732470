//go:build e2e

package e2e

import (
	"encoding/json"
	"testing"
)

func writeChart(u *user) {
	u.write("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 0.1.0\n")
	u.write("chart/templates/all.yaml", `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}-settings"}
data: {currency: EUR}
---
apiVersion: v1
kind: Service
metadata: {name: "{{ .Release.Name }}-front"}
spec: {ports: [{port: 80}]}
`)
}

// approveAll allows each prompt until the process ends, and returns what was asked.
func (p *process) approveAll(length string) (operations []string) {
	p.Helper()
	p.until("it ended", func() bool {
		var waiting []prompt
		if err := json.Unmarshal([]byte(p.host("drawbar approvals --json")), &waiting); err != nil {
			p.Fatal(err)
		}
		if len(waiting) > 0 {
			operations = append(operations, waiting[0].Questions[0].Operation)
			p.host("drawbar approvals allow --for " + length + " " + waiting[0].ID)
		}
		select {
		case <-p.ended:
			return true
		default:
			return false
		}
	})
	return operations
}

func TestHelmReadsFreelyInstallsOnOneGrantAndCannotUninstall(t *testing.T) {
	t.Parallel()
	u := cluster(t)
	writeChart(u)
	mode := func(mode string) { u.settings("[guardrails]\nkubernetes = \"" + mode + "\"\n") }
	objects := func() string { return u.host("kubectl get configmaps,services,secrets -o name") }
	installed := []string{"configmap/web-settings", "service/web-front", "secret/sh.helm.release.v1.web.v1"}

	p := u.inside("helm list; helm install web ./chart --dry-run=client; helm install web ./chart --dry-run=server")
	if asked := p.approveAll("once"); len(asked) > 0 {
		t.Errorf("reads asked %q", asked)
	}
	p.expect(0, "web-settings")
	lacks(t, objects(), "web")

	mode("read-only")
	u.inside("helm install web ./chart").expect(1, "INSTALLATION FAILED", refusal)
	lacks(t, objects(), "web")

	mode("ask")
	p = u.inside("helm install web ./chart")
	if asked := p.approveAll("run"); len(asked) != 1 {
		t.Errorf("an install with a grant asked %q", asked)
	}
	p.expect(0, "STATUS: deployed")
	contains(t, objects(), installed...)

	p = u.inside("helm install other ./chart")
	t.Logf("an install without a grant asks %q", p.approveAll("once"))
	p.expect(0, "STATUS: deployed")
	contains(t, objects(), "configmap/other-settings", "service/other-front")

	mode("block-destructive")
	// Helm prints why a deletion failed only with --debug. Drawbar's summary says it in any case.
	u.inside("helm uninstall web --debug").expect(1, refusal, "delete services/web-front")
	contains(t, objects(), installed...)
	contains(t, u.host("helm status web"), "STATUS: uninstalling") // marking it was a write

	mode("ask")
	p = u.inside("helm uninstall web")
	t.Logf("an uninstall with grants asks %q", p.approveAll("run"))
	p.expect(0, "uninstalled")
	lacks(t, objects(), "web")
}
