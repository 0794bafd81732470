package sandbox

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestOnlyTheProjectAndPrivateHomeKeepWrites(t *testing.T) {
	h := newHost(t)
	h.Dir = h.mkdir("home/src/app/sub")
	h.want(`pwd; echo a > made; echo b > ~/kept; echo c > /tmp/lost; echo d > /dev/shm/lost`, h.Dir)
	if got := h.read("home/src/app/sub/made") + h.read("home/.state/homes/app/kept"); got != "a\nb\n" {
		t.Errorf("on the host: %q", got)
	}
	h.want(`cat ~/kept; cat /tmp/lost /dev/shm/lost 2>/dev/null`, "b")
	if exists(h.path("home/kept")) {
		t.Error("the real home folder was written")
	}
	h.want(`for d in / /etc /usr /usr/bin /etc/hosts; do test -w $d && echo $d; done`, "")
}

func TestTheHostsFilesAreAbsent(t *testing.T) {
	h := newHost(t)
	h.write("home/.ssh/id", "secret")
	h.write("home/src/other/file", "secret")
	h.write("home/.state/ca.key", "secret")
	h.write("elsewhere/file", "secret")
	h.link("home/src/app/out", h.path("home/.ssh/id"))
	h.wantRefused("no such file", `cat ~/.ssh/id`, `cat ../other/file`, `cat ~/.state/ca.key`, `cat $TOP/elsewhere/file`, `cat out`)
}

func TestHiddenPathsAreCoveredInsideWhatIsShown(t *testing.T) {
	h := newHost(t)
	h.write("home/.local/state/drawbar/ca.key", "secret")
	h.write("home/.local/state/drawbar/bin/tool", "secret")
	h.write("home/.local/bin/tool", "visible")
	h.write("home/src/app/etc/state/key", "secret")
	h.link("alias", "home/.local")
	h.ReadOnly = append(h.ReadOnly, h.path("home/.local"), h.path("alias"), h.path("home/.local/state/drawbar/bin"))
	h.Hidden = append(h.Hidden, h.path("alias/state/drawbar"), h.path("home/src/app/etc/state"), h.write("home/src/app/drawbar.toml", "secret"))
	h.Hidden = append(h.Hidden, h.link("home/src/app/linked.toml", h.write("settings.toml", "secret")))
	h.want(`cat $TOP/alias/bin/tool; grep -rs secret ~/.local $TOP/alias/ .`, "visible")
	h.wantRefused("busy", `mv etc moved`, `mv etc/state etc/moved`, `rm -f drawbar.toml`, `rm linked.toml`)
	h.wantRefused("read-only", `touch etc/state/new`)
}

func TestAReplacedHiddenPathIsReported(t *testing.T) {
	h := newHost(t)
	h.Hidden = append(h.Hidden, h.write("home/src/app/drawbar.toml", "old"))
	j := h.start(h.build(), `read line`)
	check(os.Remove(h.path("home/src/app/drawbar.toml")))
	h.write("home/src/app/drawbar.toml", "new")
	j.send("\n")
	if _, err := j.Wait(); err == nil || !strings.Contains(err.Error(), `drawbar.toml" was replaced`) {
		t.Errorf("Wait: %v", err)
	}
}

func TestFurtherPathsAppearUnderTheirOwnNames(t *testing.T) {
	h := newHost(t)
	h.write("data/nvm/bin/node", "node ")
	h.write("home/.cargo/bin/cargo", "cargo")
	h.link("home/.nvm", "../data/nvm")
	h.ReadOnly = append(h.ReadOnly, h.path("home/.nvm/bin"), h.path("home/.cargo/bin"), h.path("missing"))
	h.Writable = []string{h.mkdir("home/src/main/.git"), h.path("missing")}
	h.want(`cat ~/.nvm/bin/node ~/.cargo/bin/cargo; touch ~/.cargo/cache ~/.nvm/cache; echo x > ../main/.git/index`, "node cargo")
	h.wantRefused("read-only", `touch ~/.nvm/bin/node`, `touch ~/.cargo/bin/new`)
	if got := h.read("home/src/main/.git/index"); got != "x\n" {
		t.Errorf("on the host: %q", got)
	}
}

func TestAHomeBehindALinkWorksUnderBothNames(t *testing.T) {
	h := newHost(t)
	h.Home = h.link("link", "home")
	h.Workspace = h.path("link/src/app")
	h.Files = map[string][]byte{h.path("link/.npmrc"): []byte("rc")}
	h.want(`echo x > ~/a; echo y > ~/src/app/b; cat $TOP/home/a b ~/.npmrc`, "x\ny\nrc")
}

func TestProtectedPathsCannotBeChanged(t *testing.T) {
	h := newHost(t)
	h.Pinned = []string{h.mkdir("home/src/app/.git")}
	h.Protected = []string{
		h.write("home/src/app/.git/config", "old"), h.mkdir("home/src/app/.git/hooks"),
		h.link("home/src/app/.envrc", "elsewhere"), h.path("home/src/app/missing"),
	}
	h.wantRefused("read-only", `echo x >> .git/config`, `touch .git/hooks/pre-commit`, `chmod +x .git/config`)
	h.wantRefused("busy", `mv .git moved`, `rm -f .git/config`, `touch .git/new; mv -f .git/new .git/config`, `rm .envrc`)
	h.wantRefused("cross-device", `ln .git/config second`)
	h.wantRefused("not permitted", `$PROBE unmount .git/config`)
	h.want(`touch .git/index; cat .git/config; ls`, "old")
}

func TestProtectionReturnsAfterTheHostReplacesAFile(t *testing.T) {
	h := newHost(t)
	h.Protected = []string{h.write("home/src/app/config", "old")}
	j := h.start(h.build(), `read line; while test -w config; do sleep 0.01; done; cat config`)
	check(os.Rename(h.write("home/src/app/config.lock", "new"), h.Protected[0]))
	j.send("\n")
	j.await("new")
}

func TestFilesAppearReadOnlyWhereverTheyAreAskedFor(t *testing.T) {
	h := newHost(t)
	h.write("tools/old", "old")
	h.link("tools/link", "/nowhere")
	h.ReadOnly = append(h.ReadOnly, h.path("tools"))
	h.Files = map[string][]byte{}
	for _, path := range []string{"/etc/new/file", "/etc/hosts", h.path("home/.config/a/b"), h.path("tools/link"), h.path("tools/new")} {
		h.Files[path] = []byte(path)
	}
	for path := range h.Files {
		h.want(fmt.Sprintf(`cat %s; test -w %[1]s && echo writable`, path), path)
	}
	h.want(`cat $TOP/tools/old; test -w $TOP/tools && echo writable`, "old")
	if exists(h.path("tools/new")) || exists(h.path("home/.config")) {
		t.Error("a mount point was left on the host")
	}
}

func TestAFileInRunCanBeEditedForOneRun(t *testing.T) {
	h := newHost(t)
	h.Files = map[string][]byte{"/run/drawbar/kubeconfig": []byte("given ")}
	for range 2 {
		h.want(`cd /run/drawbar; echo edited >> kubeconfig; touch /var/lock/a; cat kubeconfig`, "given edited")
	}
}

func TestTheAccountsHomeIsHOME(t *testing.T) {
	h := newHost(t)
	h.want(`grep "^[^:]*:[^:]*:$(id -u):" /etc/passwd | head -1 | cut -d: -f6`, h.Home)
}

func TestLinksLeftByAnEarlierRunLeadNowhere(t *testing.T) {
	h := newHost(t)
	victim := h.mkdir("victim")
	h.write("victim/key", "secret")
	h.write("home/.cargo/bin/cargo", "cargo ")
	h.want(`ln -s $TOP/victim ~/.cargo; ln -s $TOP/victim/key ~/.npmrc; ln -s $PWD ~/.kube; echo mine > ~/.config
		mv ~/src ~/old; ln -s $TOP/victim ~/src; ln -s $TOP/victim .venv; chmod 0 ~/old`, "")
	defer os.Chmod(h.path("home/.state/homes/app/old"), 0o700) //nolint:errcheck // only for the clean-up
	h.ReadOnly = append(h.ReadOnly, h.path("home/.cargo/bin"), h.path("home/src/app/.venv"))
	h.Writable = []string{h.path("home/src/app/.venv")}
	h.Files = map[string][]byte{h.path("home/.npmrc"): []byte("a "), h.path("home/.kube/config"): []byte("b "), h.path("home/.config/c"): []byte("c ")}
	h.want(`cat ~/.cargo/bin/cargo ~/.npmrc ~/.kube/config ~/.config/c ~/.config.moved-*; cat .venv/key $TOP/victim/key 2>/dev/null`, "cargo a b c mine")
	if len(must(os.ReadDir(victim))) != 1 || h.read("victim/key") != "secret" || exists(h.path("home/src/app/config")) {
		t.Error("a planted link was followed")
	}
}

func TestUnsafeSpecsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*host){
		"whole file system\nhint: ":         func(h *host) { h.Workspace = "/" },
		"is your home folder\nhint: ":       func(h *host) { h.Workspace = h.link("link", "home") },
		"contains your home folder\nhint: ": func(h *host) { h.Workspace = h.top },
		"belongs to the system\nhint: ":     func(h *host) { h.Workspace = "/etc" },
		"Drawbar's own files\nhint: ":       func(h *host) { h.Workspace = h.path("home/.state/homes") },
		"in the sandbox: it is your home":   func(h *host) { h.ReadOnly = []string{h.Home} },
		"in the sandbox: it belongs":        func(h *host) { h.ReadOnly = []string{"/dev"} },
		"could create it\nhint: ":           func(h *host) { h.Hidden = []string{h.Workspace + "/settings"} },
		"holds system folders\nhint: ":      func(h *host) { h.Home = "/" },
		"is not a folder":                   func(h *host) { h.Workspace = h.path("missing") },
		"not an absolute path":              func(h *host) { h.Protected = []string{".git"} },
		"working directory":                 func(h *host) { h.Dir = h.mkdir("home/other") },
		"not PEM":                           func(h *host) { h.CA = []byte("text") },
		"no such file":                      func(h *host) { h.Files = map[string][]byte{h.Workspace + "/new": nil} },
		`workspace "" is not`:               func(h *host) { h.Spec = Spec{} },
	} {
		t.Run(want, func(t *testing.T) {
			h := newHost(t)
			change(h)
			if s, err := New(h.Spec); err == nil {
				_ = s.Close()
				t.Error("a sandbox was built")
			} else if !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
		})
	}
}

// As an ordinary user these hold anyway. Run as root, they test the guards.
func TestRootHasNoMoreThanAnyUser(t *testing.T) {
	h := newHost(t)
	h.want(`for f in /etc/shadow /etc/gshadow /proc/kcore /proc/vmallocinfo; do test -r $f && echo $f; done
		for f in /proc/sys/kernel/core_pattern /proc/sysrq-trigger /proc/irq/default_smp_affinity /sys/fs/cgroup /sys/kernel/mm/*/enabled; do
			test -w $f && echo $f
		done
		find /etc -type f ! -perm -o=r ! -perm 0 2>/dev/null`, "")
	h.want(`grep -E '^Cap(Eff|Prm|Bnd|Amb)' /proc/self/status | grep -v '00000000[08]0000000'; grep NoNewPrivs /proc/self/status`, "NoNewPrivs:\t1")
	h.wantRefused("read-only", `chmod 666 /dev/null`)
}

func TestAnAccountFromADirectoryServiceIsAdded(t *testing.T) {
	h := newHost(t)
	file := h.write("passwd", "root:x:0:0::/root:/bin/sh\n")
	if got := string(withAccount(file, "ann", 0, "rest")); got != h.read("passwd") {
		t.Errorf("a listed account: %q", got)
	}
	if got := string(withAccount(file, "ann", 5000, "rest")); got != "ann:x:5000:rest\n"+h.read("passwd") {
		t.Errorf("an unlisted account: %q", got)
	}
}
