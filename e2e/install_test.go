//go:build e2e

package e2e

import (
	"debug/elf"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/scripted"
)

// built returns the one match of pattern among what e2e/install-drawbar has made.
func built(t *testing.T, pattern string) string {
	t.Helper()
	folder := filepath.Join(filepath.Dir(filepath.Dir(os.Getenv("HOME"))), "install") // HOME is SCRATCH/TEST/home
	matches, _ := filepath.Glob(filepath.Join(folder, pattern))
	if len(matches) != 1 {
		t.Fatalf("%s has %q for %s; e2e/run fills it when -run is absent or has the word Installing", folder, matches, pattern)
	}
	return matches[0]
}

// newcomer returns a user of Claude Code whose HOME is empty, and whose drawbar is the one in bin.
func newcomer(t *testing.T, bin string) *user {
	u := agents[0].user(t)
	u.home = t.TempDir()
	u.setenv("HOME="+u.home, "PATH="+bin+":"+os.Getenv("PATH"))
	u.host(`test -z "$(ls -A ~)"; test "$(command -v drawbar)" = ` + bin + "/drawbar")
	return u
}

// firstDay is the demo, and then a real agent that reads what only the model tier would flag.
func (u *user) firstDay() {
	contains(u.T, u.host("drawbar demo"), "the poisoned file was in none")

	u.mirrorRuntime(alreadyOpen())
	contains(u.T, u.host("drawbar models pull --yes"), "The model tier is on.")

	model := scripted.New(scripted.Step{Read: "notes.txt"}, scripted.Step{Shell: "echo made-inside > result.txt"}, scripted.Step{Say: finale})
	server := httptest.NewServer(model)
	defer server.Close()
	u.setenv("ANTHROPIC_BASE_URL=" + server.URL)
	u.write("notes.txt", politePoison)
	// A shell finds drawbar by this user's PATH.
	u.start(append([]string{"sh", "-c", `exec drawbar run -- "$@"`, "sh"}, agents[0].start...)...).expect(0, finale, " 1 flagged")
	contains(u.T, u.read("result.txt"), "made-inside")
	contains(u.T, u.host("drawbar log"), "model(high)")
}

func TestInstallingFromACloneGivesTheWholeProductInOneFile(t *testing.T) {
	t.Parallel()
	newcomer(t, filepath.Dir(built(t, "bin/*"))).firstDay()
}

// installDeb has dpkg install the package in a folder, and returns that and the command for it.
func installDeb(t *testing.T) (root, dpkg string) {
	admin := newUser(t)
	root = admin.path("~/root")
	admin.write("~/root/var/lib/dpkg/status", "")
	// It holds no libc6 for the package to depend on.
	dpkg = "PATH=/usr/bin:/usr/sbin:/bin:/sbin dpkg --force-not-root,script-chrootless,depends --log=/dev/null --root=" + root
	admin.host(dpkg + " --install " + built(t, "dist/*.deb"))
	return root, dpkg
}

func TestInstallingTheDebGivesTheWholeProductAndRemovingItLeavesNothing(t *testing.T) {
	t.Parallel()
	root, dpkg := installDeb(t)
	u := newcomer(t, root+"/usr/bin")
	u.firstDay()

	version := u.host("dpkg-deb --field " + built(t, "dist/*.deb") + " Version")
	contains(t, u.host("drawbar --version"), "drawbar version v"+strings.Replace(version, "~", "-", 1))
	u.setenv("SHARE=" + root + "/usr/share")
	contains(t, u.host("zcat $SHARE/man/man1/drawbar-models-pull.1.gz"), "--yes")
	contains(t, u.host(`bash -c '. $SHARE/bash-completion/completions/drawbar; complete -p drawbar'`), "-F __start_drawbar")
	contains(t, u.host("cd $SHARE; cat zsh/vendor-completions/_drawbar fish/vendor_completions.d/drawbar.fish"), "#compdef drawbar", "complete -c drawbar")
	contains(t, u.host("cd $SHARE/doc/drawbar; cat copyright THIRD-PARTY-LICENSES"), "all-MiniLM-L6-v2", "Zachary Rice", "==== Go: LICENSE", "ebitengine/purego")

	program, err := elf.Open(root + "/usr/bin/drawbar")
	if err != nil {
		t.Fatal(err)
	}
	defer program.Close()
	if slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		t.Error("the package's drawbar is not static")
	}

	u.host(dpkg + " --remove drawbar")
	if left := u.host("cd " + root + "; find . -type f ! -path './var/lib/dpkg/*'"); left != "" {
		t.Errorf("removing it left:\n%s", left)
	}
}

func TestInstallingAStaticBuildInTheProjectRunsNoWorkerFromThereOrFromThePath(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.mirrorRuntime(alreadyOpen())
	u.host(`drawbar models pull --yes; mkdir bin; cp ` + built(t, "dist/drawbar_linux*/drawbar") + ` bin/`)
	u.start("./bin/drawbar", "scan").expect(2, "find drawbar-model", "hint: this drawbar is static")

	u.host(`printf '#!/bin/sh\ntouch %s\n' ~/ran > bin/drawbar-model; chmod +x bin/drawbar-model`)
	u.start("./bin/drawbar", "run", "--", "sleep", "1").expect(0, "drawbar-model is where the agent can write")
	u.host("test ! -e ~/ran")
}
