//go:build e2e

package e2e

import "testing"

func TestGhsSampledUsageReportIsNoQuestion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("GH_TOKEN=" + realToken)
	u.settings(impatient + u.serve(says(`{"name":"shop"}`), "api.github.com"))
	// The report is sent by a process that gh leaves behind.
	u.inside(`GH_TELEMETRY_SAMPLE_RATE=100 gh api repos/acme/shop
		while cat /proc/[0-9]*/cmdline 2>/dev/null | grep -aq 'send-[t]elemetry'; do sleep 0.05; done`).expect(0, `"shop"`, "1 request to 1 host")
}
