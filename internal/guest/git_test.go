package guest

import (
	"os/exec"
	"testing"
)

func TestGitKeepsOnlyTheRewritesThatLeadToSSH(t *testing.T) {
	h := newHomes(t, map[string]string{".gitconfig": `[url "git@github.com:"]
		pushInsteadOf = https://github.com/
		[url "ssh://git@git.corp.example:2222/team/"]
		insteadOf = corp:
		[url "ssh://git:hunter2@git.corp.example/"]
		insteadOf = password:
		[url "https://mirror.example/hunter2/"]
		insteadOf = web:
		[url "ext::hunter2"]
		insteadOf = helper:`})
	h.seed()
	git := exec.Command("git", "config", "--global", "--list")
	git.Dir, git.Env = h.host.Project, []string{"HOME=" + h.private}
	got, err := git.Output()
	must(t, err)
	if want := "url.git@github.com:.pushinsteadof=https://github.com/\nurl.ssh://git@git.corp.example:2222/team/.insteadof=corp:\n"; string(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
