//go:build e2e

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (h *host) program(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		h.Fatal(err)
	}
	h.ReadOnly = append(h.ReadOnly, filepath.Dir(path))
	return path
}

func TestCheckRefusesWhereNamespacesAreForbidden(t *testing.T) {
	h := newHost(t)
	for setup, want := range map[string]string{
		"echo 0 > /proc/sys/user/max_user_namespaces": "user.max_user_namespaces",
		"mount --bind /dev/null /proc/uptime":         `mount "/proc"`, // as a container does
	} {
		out, err := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", setup+` && "$0" probe check`, h.self).CombinedOutput()
		if err != nil || !strings.Contains(string(out), want) || !strings.Contains(string(out), "\nhint: ") {
			t.Errorf("after %q: %v: %s", setup, err, out)
		}
	}
}

func TestBubblewrapNestsAndInheritsTheGuards(t *testing.T) {
	h := newHost(t)
	h.Protected = []string{h.write("home/src/app/config", "old"), h.link("home/src/app/.envrc", "config")}
	h.Hidden = append(h.Hidden, filepath.Dir(h.write("home/src/app/state/key", "secret")))
	bwrap := h.program("bwrap") + " --unshare-user --unshare-pid --unshare-net --bind / / --dev /dev "
	h.want(bwrap+`sh -c 'echo made > file; cat file; ls state'`, "made")
	h.wantRefused("read-only", bwrap+`sh -c 'echo new > config'`)
	nested := h.program("unshare") + " --user --map-root-user --mount "
	h.wantRefused("invalid argument", nested+`$PROBE unmount config`, nested+`$PROBE unmount state`)
	if os.Geteuid() == 0 {
		// A fresh /proc or cgroup tree would give root the kernel's settings.
		h.wantRefused("not permitted", bwrap+`--proc /proc true`)
		h.wantRefused("creating new namespace failed", bwrap+`--unshare-cgroup true`)
	} else {
		h.want(bwrap+`--unshare-cgroup --proc /proc sh -c 'echo /proc/[0-9]*'`, "/proc/1 /proc/2")
	}
}
