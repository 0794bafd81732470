//go:build unix

package depends

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyRegularFilesInsideTheProjectAreRead(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "shop")
	write(t, outside, "requirements.txt", "outside")
	write(t, dir, "lists/real.txt", "inside")
	for link, target := range map[string]string{
		"requirements.txt":     "lists/real.txt",
		"requirements-up.txt":  "../requirements.txt",
		"requirements-abs.txt": filepath.Join(outside, "requirements.txt"),
		"folder":               "..",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	must(t, syscall.Mkfifo(filepath.Join(dir, "go.mod"), 0o600))
	expect(t, Open(dir).AtStart(), `pypi inside
pypi: read "requirements-abs.txt": path escapes from parent
pypi: read "requirements-up.txt": path escapes from parent
go: read "go.mod": not a regular file
`)
}
