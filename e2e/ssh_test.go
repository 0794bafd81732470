//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

const (
	fetchShop = "git-upload-pack 'acme/shop.git'\n"
	pushShop  = "git-receive-pack 'acme/shop.git'\n"
)

func (u *sshUser) ran(want string) {
	u.Helper()
	if got := u.commands(); got != want {
		u.Errorf("the server ran\n%swant\n%s", got, want)
	}
}

func TestGitOverSSHClonesAndFetchesInOneSessionEach(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{"version 2": offersVersion2, "version 0": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := githubUser(t, config, impatient)
			// The commits that only the project has take several rounds to offer.
			u.host(`git clone -q ~/forge/acme/shop.git ~/other; git init -q --bare ~/forge/acme/empty.git
				for i in $(seq 70); do git commit -q --allow-empty -m "mine $i"; done
				cd ~/other; head -c 3000000 /dev/urandom >big; git add big; git commit -qm big
				git commit -q --allow-empty -m theirs; git push -q`)
			u.inside(`git remote -v; git ls-remote origin; git pull -q --no-rebase --no-edit origin main; wc -c big
				git clone -q --depth 1 git@github.com:acme/shop.git /tmp/clone; cd /tmp/clone; echo "shallow $(git rev-list --count @)"
				git fetch -q --unshallow; echo "whole $(git rev-list --count @)"; git fsck`).
				expect(0, "git@github.com:acme/shop.git (fetch)", "refs/heads/main", "3000000 big", "shallow 1", "whole 3")
			u.ran(strings.Repeat(fetchShop, 4))
			u.inside("git clone ssh://git@github.com/acme/empty.git /tmp/empty; git clone git@github.com:acme/none.git /tmp/none").
				expect(128, "cloned an empty repository", "does not appear to be a git repository")
		})
	}
}

func TestAPushOverSSHIsHeldAndAGrantDoesNotCoverAForcePush(t *testing.T) {
	t.Parallel()
	u := githubUser(t, offersVersion2, "")
	u.startAgent()
	u.host(`ssh-add -q; rm ~/.ssh/id_ed25519; head -c 3000000 /dev/urandom >big; git add big; git commit -qm second`)
	c := u.console("drawbar", "run", "--", "git", "push", "origin", "main")
	c.answer("push 1 commit to main in acme/shop", deny)
	c.expect(1, "remote rejected", refusal)
	lacks(t, u.pushed(), "second")
	u.ran(pushShop)

	c = u.console("drawbar", "run", "--", "sh", "-ec", `
		test -z "$SSH_AUTH_SOCK"; git push origin main
		git commit -q --allow-empty -m third; git push origin main
		git commit -q --allow-empty --amend -m rewritten; git push --force origin main`)
	contains(t, c.prompt().Questions[0].Title, "Write to github at github.com")
	c.answer("to main in acme/shop", allowRun)
	c.answer("force-push to main in acme/shop, discarding 1 commit", deny)
	c.expect(1, refusal)
	contains(t, u.pushed(), "third")
	lacks(t, u.pushed(), "rewritten")
	u.ran(pushShop + pushShop + pushShop + fetchShop)
}

func TestOverSSHTheServerProvesAFastForwardAndAnAliasHasItsHostsMode(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]string{"version 2": offersVersion2, "version 0": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := githubUser(t, config, impatient+"[guardrails]\ngithub = \"block-destructive\"\n")
			u.host("mv ~/.ssh/id_ed25519 ~/.ssh/work; git remote set-url origin hub-work:acme/shop.git")
			u.write("~/.ssh/config", "Host hub-*\n  HostName github.com\n  User git\n  IdentityFile ~/.ssh/work\n")
			u.inside(`git checkout -qb topic; git commit -q --allow-empty -m one; git commit -q --allow-empty -m two
				git push origin topic; git push origin topic:main; git push origin topic`).expect(0, "topic -> main", "up-to-date")
			u.ran(pushShop + pushShop + fetchShop + pushShop)
			before := u.pushed()
			u.inside("! git push --force origin topic~1:main; git push origin :topic").
				expect(1, "force-push to main in acme/shop, discarding 1 commit", "delete branch topic", refusal)
			if after := u.pushed(); after != before {
				t.Errorf("the server went from\n%s\nto\n%s", before, after)
			}
			u.settings("[guardrails]\ngithub = \"off\"\n" + u.reroute("github.com:22"))
			u.inside("git push origin :topic").expect(0, "[deleted]")
		})
	}
}

func TestSSHRefusesAnUnknownOrChangedHostKeyAndNamesALockedKey(t *testing.T) {
	t.Parallel()
	u := newSSHUser(t, "")
	u.settings(impatient + u.reroute("gitlab.com:22"))
	u.write("~/.ssh/config", "StrictHostKeyChecking no\n")
	const fetch = "git ls-remote git@gitlab.com:acme/shop.git"
	u.inside(fetch).expect(128, "not in the user's known_hosts", "`ssh -T git@gitlab.com`")
	lacks(t, u.host("ls ~/.ssh"), "known_hosts")

	u.write("~/.ssh/known_hosts", "gitlab.com "+u.read("~/.ssh/id_ed25519.pub"))
	u.inside(fetch).expect(128, "host key has changed", "`ssh -T git@gitlab.com`")
	u.start("drawbar", "log").expect(0, "host key has changed")

	u.trust("gitlab.com")
	u.host("ssh-keygen -qp -N 'made up' -f ~/.ssh/id_ed25519")
	u.inside(fetch).expect(128, "passphrase", "`ssh-add`")
	u.ran("")
}

func TestSSHAsksBeforeANewHostOrAPrivateAddressAndRunsOnlyGit(t *testing.T) {
	t.Parallel()
	u := newSSHUser(t, offersVersion2)
	u.trust("[git.corp.example]:2222,[localhost]:" + u.port)
	u.write("~/.ssh/config", "Match exec \"echo %h >>~/matched\"\n")
	u.write("~/matched", "")
	u.settings(impatient + u.reroute("git.corp.example:2222"))
	const remote = "ssh://git@git.corp.example:2222/acme/shop.git"
	local := "ssh://git@localhost:" + u.port + "/acme/shop.git"
	u.inside("! git ls-remote "+remote+"; git ls-remote "+local).expect(128, "request to git.corp.example:2222", "request to localhost:"+u.port, refusal)
	lacks(t, u.sshd.output.String()+u.read("~/matched"), "onnection", "git.corp.example")

	u.host("git remote add origin " + remote + "; git remote add local " + local)
	u.inside("git ls-remote origin").expect(0, "refs/heads/main")
	contains(t, u.read("~/matched"), "git.corp.example")
	u.inside("git ls-remote local").expect(128, "at the private address", refusal)
	u.commands()

	u.inside(`! $GIT_SSH_COMMAND -p 2222 git@git.corp.example id
		! git archive --remote origin main
		! git ls-remote --upload-pack 'id; git-upload-pack' origin
		! git ls-remote "ssh://git@git.corp.example:2222/acme/shop';id'"
		$GIT_SSH_COMMAND -i /tmp/key git@git.corp.example "git-upload-pack 'acme/shop.git'"`).
		expect(1, `not "id"`, `not "git-upload-archive"`, `not "id;"`, "may hold only", `option "-i" cannot be set`)
	u.ran("")

	u.settings("[network]\nallow = [\"localhost:" + u.port + "\"]\n")
	u.inside("git ls-remote local").expect(0, "refs/heads/main")
	u.settings("[credentials]\nexcept = [\"ssh\"]\n" + u.reroute("git.corp.example:2222"))
	u.commands()
	u.inside("git ls-remote origin").expect(128)
	u.ran("")
}

func TestSSHGoesThroughTheUsersJumpHost(t *testing.T) {
	t.Parallel()
	u := newSSHUser(t, offersVersion2)
	u.trust("[127.0.0.1]:" + u.port + ",[localhost]:" + u.port)
	u.write("~/.ssh/config", fmt.Sprintf("Host inner\n  HostName 127.0.0.1\n  Port %s\n  ProxyJump localhost:%[1]s\n", u.port))
	u.settings("[network]\nallow = [\"127.0.0.1:" + u.port + "\"]\n")
	u.inside("git ls-remote inner:acme/shop.git").expect(0, "refs/heads/main")
	if logins := strings.Count(u.sshd.output.String(), "Accepted publickey"); logins != 2 {
		t.Errorf("the server saw %d log-ins, want the jump and the session", logins)
	}
}

func TestAFetchOverSSHIsPrivateData(t *testing.T) {
	t.Parallel()
	u := githubUser(t, offersVersion2, impatient)
	u.inside("git fetch -q origin").expect(0)
	events := u.start("drawbar", "trace", "--json").expect(0, `"label":"private"`)
	lacks(t, events, `"label":"untrusted"`)
}

func TestAHeldPushOverSSHEndsWithItsGitAndOutlastsItsSession(t *testing.T) {
	t.Parallel()
	u := githubUser(t, offersVersion2, "")
	u.host("git commit -q --allow-empty -m second")
	p := u.inside(`git push origin main & until [ -e leave ]; do sleep 0.05; done; kill $!
		until [ -e again ]; do sleep 0.05; done; git push origin main`)
	abandoned := p.prompt()
	u.write("leave", "")
	p.until("the session had ended", u.idle)
	u.host("drawbar approvals allow " + abandoned.ID)

	u.write("again", "")
	asked := p.prompt()
	lacks(t, u.pushed(), "second")
	u.host(`kill "$(cat ~/sshd/pid)"`)
	p.until("the server had hung up", func() bool { return u.host("ss -Htn state established dport = :"+u.port) == "" })
	u.host("drawbar approvals allow " + asked.ID)
	p.expect(0, "main -> main")
	contains(t, u.pushed(), "second")
}

// Only a helper has the token, so Drawbar cannot know of it before it asks.
func TestSSHToGitHubFallsBackToHTTPSWithoutAKeyButNotPastAChangedHostKey(t *testing.T) {
	t.Parallel()
	u := githubUser(t, offersVersion2, "")
	token := u.madeUp("ghp_", "stored")
	u.write("~/.git-credentials", "https://ada:"+token+"@github.com\n")
	u.host("git config --global credential.helper store; rm ~/.ssh/id_ed25519*; git commit -q --allow-empty -m second")
	web := u.gitServerFor(func(_, _, password string) bool { return password == token })
	u.serveToo(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.TransferEncoding = nil // net/http/cgi refuses it, and the backend reads to the end
		web(w, r)
	}), "github.com", impatient+"[guardrails]\ngithub = \"block-destructive\"\n")
	u.inside("git clone -q git@github.com:acme/shop.git /tmp/clone; git push origin main; git push --force origin main~1:refs/heads/main").
		expect(1, "main -> main", refusal)
	contains(t, u.pushed(), "second")

	u.host(`ssh-keygen -qt ed25519 -N '' -f ~/other; echo "github.com $(cat ~/other.pub)" >~/.ssh/known_hosts`)
	u.inside("git ls-remote origin").expect(128, "host key has changed")
	u.ran("")
}

// serveToo puts handler behind the web address of the SSH server's host, and of its lfs. name.
func (u *sshUser) serveToo(handler http.Handler, host, settings string) {
	u.settings(settings + strings.Replace(u.serve(handler, host, "lfs."+host), "{", fmt.Sprintf(`{ "%s:22" = "127.0.0.1:%s",`, host, u.port), 1))
}
