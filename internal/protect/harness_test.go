//go:build linux

package protect

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// A project is a repository with one commit, at ~/app in a made-up home folder.
type project struct {
	*testing.T
	home, dir string
}

func newProject(t *testing.T, setup string) *project {
	t.Parallel()
	home := must(filepath.EvalSymlinks(t.TempDir()))
	p := &project{t, home, home}
	p.sh(`git init -q -b main app; cd app; put file; git add .; git commit -qm first`)
	p.dir = filepath.Join(home, "app")
	p.sh(setup)
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Scripts stop at an error, and "put" adds a line to files, making their folders.
const prelude = `set -e; put() { for f; do mkdir -p "$(dirname "$f")"; echo "# line" >> "$f"; done; }; `

func (p *project) env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "LC_ALL=C", "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
	}
}

// sh runs a script on the host.
func (p *project) sh(script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-c", prelude+script)
	cmd.Dir, cmd.Env = p.dir, p.env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// inside runs a script in a sandbox built to the plan.
func (p *project) inside(plan *Plan, script string) {
	p.Helper()
	box := must(sandbox.New(sandbox.Spec{
		Workspace: p.dir, Home: p.home, PrivateHome: p.TempDir(),
		ReadOnly:  append([]string{filepath.Dir(must(exec.LookPath("git")))}, plan.ReadOnly...),
		Protected: plan.Protected, Pinned: plan.Pinned, Writable: plan.Writable,
	}))
	defer box.Close()
	out := must(os.Create(filepath.Join(p.TempDir(), "out")))
	defer out.Close()
	if err := box.Start(sandbox.Command{Args: []string{"sh", "-xc", prelude + script}, Env: p.env(), Stdout: out, Stderr: out}); err != nil {
		p.Fatal(err)
	}
	if status := must(box.Wait()); status != 0 {
		p.Fatalf("status %d\n%s", status, must(os.ReadFile(out.Name())))
	}
}

func (p *project) survey() *Plan { return must(Survey(p.dir)) }

func (p *project) wantPaths(what string, got []string, want string) {
	p.Helper()
	var names []string
	for _, path := range got {
		names = append(names, must(filepath.Rel(p.dir, path)))
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(strings.FieldsSeq(want))) {
		p.Errorf("%s:\n got %v\nwant %v", what, names, want)
	}
}

func (p *project) wantChanges(plan *Plan, want ...string) {
	p.Helper()
	var got []string
	for _, change := range must(plan.Changes()) {
		got = append(got, strings.ReplaceAll(change.String(), p.home, "~"))
	}
	if !slices.Equal(got, want) {
		p.Errorf("changes:\n got %q\nwant %q", got, want)
	}
}
