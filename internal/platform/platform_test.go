package platform

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAWindowsEnvironmentHasHomeAndPath(t *testing.T) {
	got := fromWindows([]string{`=C:=C:\src`, `Path=C:\bin`, `UserProfile=C:\Users\ana`, "HOME=/c/Users/ana", "Key=a=b"})
	want := []string{`PATH=C:\bin`, `USERPROFILE=C:\Users\ana`, `HOME=C:\Users\ana`, "KEY=a=b"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASocketInADeepFolderIsReachedByEitherAlias(t *testing.T) {
	deep := filepath.Join(t.TempDir(), strings.Repeat("d", 150))
	if err := os.Mkdir(deep, 0o700); err != nil {
		t.Fatal(err)
	}
	listener, err := AtShortPath(filepath.Join(deep, "s"), func(short string) (net.Listener, error) { return net.Listen("unix", short) })
	if err != nil {
		t.Fatal(err)
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	alias, release, err := linkToFolder(deep)
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("unix", filepath.Join(alias, "s"))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = conn.Close(), listener.Close()
	if _, err := net.Dial("unix", filepath.Join(alias, "s")); !Refused(err) {
		t.Errorf("once it is closed: %v", err)
	}
	release()
	if _, err := os.Lstat(filepath.Dir(alias)); err == nil {
		t.Error("the alias was left behind")
	}
}
