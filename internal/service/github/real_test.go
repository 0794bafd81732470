//go:build e2e

package github_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"drawbar/internal/service/servicetest"
)

// standIn answers every read with one issue and no pull request.
func standIn(w http.ResponseWriter, r *http.Request) {
	query, _ := io.ReadAll(r.Body)
	repository := `{"pullRequests":{"nodes":[]}}`
	if strings.Contains(string(query), "issueOrPullRequest") {
		repository = `{"hasIssuesEnabled":true,"issue":{"__typename":"Issue","id":"I_1","number":1,"state":"OPEN"}}`
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"data":{"repository":`+repository+`}}`)
}

func TestRealGhReadsFreelyAndPrintsRefusals(t *testing.T) {
	guard := &servicetest.Guard{Service: service, Next: http.HandlerFunc(standIn)}
	proxy := httptest.NewServer(guard)
	defer proxy.Close()
	home := t.TempDir()
	for command, want := range map[string]string{
		"pr list":                     "",
		"api repos/acme/shop":         "",
		"issue close 1":               "write: mutation closeIssue issueId=I_1",
		"issue delete 1 --yes":        "destructive: mutation deleteIssue issueId=I_1",
		"label create bug":            "write: POST /repos/acme/shop/labels",
		"repo delete acme/shop --yes": "destructive: DELETE /repos/acme/shop",
		"api -X PATCH repos/acme/shop/git/refs/heads/main -F force=true": "destructive: PATCH /repos/acme/shop/git/refs/heads/main (forced)",
	} {
		cmd := exec.Command("gh", strings.Fields(command)...)
		// gh speaks plain HTTP to github.localhost alone, and Go proxies all but localhost itself.
		cmd.Dir, cmd.Env = home, []string{
			"HOME=" + home, "HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "GH_HOST=github.localhost",
			"GH_REPO=acme/shop", "GH_TOKEN=made-up", "GH_NO_UPDATE_NOTIFIER=1", "DO_NOT_TRACK=1",
		}
		output, err := cmd.CombinedOutput()
		var got []string
		for _, op := range guard.Refused() {
			got = append(got, op.Effect.String()+": "+op.Summary)
		}
		if strings.Join(got, "; ") != want || (err != nil) != (want != "") || want != "" && !strings.Contains(string(output), servicetest.Refusal) {
			t.Errorf("gh %s: refused %q, want %q: %v", command, got, want, err)
		}
		t.Logf("gh %s\n%s", command, output)
	}
}
