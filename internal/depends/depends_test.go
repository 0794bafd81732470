package depends

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, s *Set, want string) {
	t.Helper()
	if got := describe(s); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestTheStartIsKeptWhileNowFollowsEdits(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "requirements.txt", "a==1")
	p := Open(dir)
	if p.Now() != p.AtStart() {
		t.Error("an unchanged project gave a new set")
	}
	write(t, dir, "requirements.txt", "a==2")
	must(t, os.Chtimes(filepath.Join(dir, "requirements.txt"), time.Time{}, time.Unix(1, 0)))
	write(t, dir, "new/go.mod", "require made.example/b v1.0.0")
	expect(t, p.Now(), "pypi a 2 requirements.txt\ngo made.example/b v1.0.0 new/go.mod\n")
	must(t, os.Remove(filepath.Join(dir, "requirements.txt")))
	expect(t, p.Now(), "go made.example/b v1.0.0 new/go.mod\n")
	expect(t, p.AtStart(), "pypi a 1 requirements.txt\n")
}

func TestAMissingProjectIsReported(t *testing.T) {
	if problems := Open(filepath.Join(t.TempDir(), "gone")).Now().Problems("go"); len(problems) != 1 {
		t.Errorf("got %v", problems)
	}
}

func TestAFileOverItsLimitIsReported(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "requirements.txt", "a\n"+strings.Repeat("\n", maxManifest))
	for i := range 5 {
		name := fmt.Sprint(i, "/go.sum")
		write(t, dir, name, "")
		must(t, os.Truncate(filepath.Join(dir, name), maxLockfile))
	}
	s := Open(dir).AtStart()
	if got := fmt.Sprint(s.Problems("pypi")); !strings.Contains(got, "larger than 4 MiB") || s.Depends("pypi", "a") {
		t.Errorf("got %s", got)
	}
	if last := s.files[len(s.files)-1]; last.path != "4/go.sum" || !strings.Contains(fmt.Sprint(last.err), "128 MiB in all") {
		t.Errorf("%s: got %v", last.path, last.err)
	}
}

func TestTheWalkKeepsTheShallowestFilesAndSaysThatItStopped(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, strings.Repeat("d/", maxDepth)+"requirements.txt", "deepest")
	write(t, dir, strings.Repeat("d/", maxDepth+1)+"requirements.txt", "too-deep")
	expect(t, Open(dir).AtStart(), "pypi deepest\n")

	var includes strings.Builder
	for i := range maxFiles {
		fmt.Fprintf(&includes, "-r %d.txt\n", i)
	}
	write(t, dir, "d/requirements.txt", includes.String())
	write(t, dir, "requirements.txt", "top")
	s := Open(dir).AtStart()
	if got := fmt.Sprint(s.Problems("npm")); !strings.Contains(got, "stopped at the limit") || !s.Depends("pypi", "top") || s.Depends("pypi", "deepest") {
		t.Errorf("got %s", got)
	}
}

func TestAFileTooDeepOrTooWideIsReported(t *testing.T) {
	numbered := func(format string) string {
		var b strings.Builder
		for i := range maxKeys + 1 {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	dir := t.TempDir()
	write(t, dir, "uv.lock", numbered("[[package]]\nname = 'p%d'\nversion = '1'\n[package.extras]\na = []\n"))
	if s := Open(dir).AtStart(); len(s.Pins("pypi")) != maxKeys+1 {
		t.Errorf("a long lockfile was not read: %v", s.Problems("pypi"))
	}
	for name, content := range map[string]string{
		"package.json":   strings.Repeat(`{"dependencies":`, 200_000),
		"bun.lock":       strings.Repeat(`[`, 3<<20),
		"pyproject.toml": "a = " + strings.Repeat(`[`, 3<<20),
		"uv.lock":        "a = " + strings.Repeat(`{a=`, 8<<20),
		"Cargo.toml":     numbered("k%d = 1\n"),
		"Cargo.lock":     numbered("[[t%d]]\n"),
		"pdm.lock":       "a = [{" + numbered("k%d = 1,") + "last = 1}]",
		"poetry.lock":    "a = [" + strings.Repeat("1,", maxMarks) + "]",
	} {
		dir := t.TempDir()
		write(t, dir, name, content)
		if got := describe(Open(dir).AtStart()); !strings.Contains(got, fmt.Sprintf("read %q", name)) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

// monorepo has 300 packages in 1,500 folders, and a lockfile of 5,000.
func monorepo(b *testing.B) string {
	dir := b.TempDir()
	for i := range 300 {
		write(b, dir, fmt.Sprintf("packages/p%d/package.json", i), `{"dependencies": {"a": "^1.0.0"}}`)
		for j := range 20 {
			write(b, dir, fmt.Sprintf("packages/p%d/d%d/f%d.js", i, j%4, j), "")
		}
	}
	var entries []string
	for i := range 5000 {
		entries = append(entries, fmt.Sprintf(`"node_modules/p%d": {"version": "1.0.0", "resolved": "https://npm.example/p%[1]d.tgz", "integrity": %q}`, i, strings.Repeat("x", 300)))
	}
	write(b, dir, "package-lock.json", `{"packages": {`+strings.Join(entries, ",")+"}}")
	return dir
}

func BenchmarkMonorepo(b *testing.B) {
	dir := monorepo(b)
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			Open(dir).AtStart()
		}
	})
	b.Run("copy and parse", func(b *testing.B) {
		for b.Loop() {
			if !Open(dir).AtStart().Depends("npm", "p4999") {
				b.Fatal("the lockfile was not read")
			}
		}
	})
}
