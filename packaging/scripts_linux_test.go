package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A system is a folder that the package's files were unpacked in, with a stand-in for AppArmor's parser.
type system struct {
	*testing.T
	root, profile string
}

const (
	active  = "etc/apparmor.d/drawbar"
	shipped = "usr/share/drawbar/apparmor/drawbar"
)

func newSystem(t *testing.T, parser string) *system {
	profile, err := os.ReadFile("apparmor/drawbar")
	if err != nil {
		t.Fatal(err)
	}
	s := &system{t, t.TempDir(), string(profile)}
	s.write(shipped, s.profile)
	s.write("etc/apparmor.d/other", "")
	s.write("bin/aa-enabled", "#!/bin/sh\n")
	s.write("bin/apparmor_parser", "#!/bin/sh\necho \"$@\" >>\"$DPKG_ROOT/calls\"\n"+parser)
	return s
}

func (s *system) write(name, content string) {
	path := filepath.Join(s.root, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		s.Fatal(err)
	}
}

// expect runs a script, and checks the profile that is left. "" is for none.
func (s *system) expect(profile, script, argument string) string {
	s.Helper()
	cmd := exec.Command("sh", script, argument)
	cmd.Env = []string{"DPKG_ROOT=" + s.root, "PATH=" + s.root + "/bin:/usr/bin:/bin"}
	output, err := cmd.CombinedOutput()
	if got, _ := os.ReadFile(filepath.Join(s.root, active)); err != nil || string(got) != profile {
		s.Fatalf("%s %s left the profile %q, want %q: %v\n%s", script, argument, got, profile, err, output)
	}
	calls, _ := os.ReadFile(filepath.Join(s.root, "calls"))
	if strings.Count(string(calls), "\n") != strings.Count(string(calls), "--skip-kernel-load") {
		s.Fatalf("an install in a folder reached for the kernel:\n%s", calls)
	}
	return string(output)
}

func TestTheProfileOutlastsAnUpgradeAndGoesWithThePackage(t *testing.T) {
	for _, words := range []struct{ install, upgrade, remove string }{{"configure", "upgrade", "remove"}, {"1", "1", "0"}} {
		s := newSystem(t, "")
		s.expect(s.profile, "postinstall", words.install)
		s.expect(s.profile, "preremove", words.upgrade)
		newer := s.profile + "# Newer.\n"
		s.write(shipped, newer)
		s.expect(newer, "postinstall", words.install)
		s.expect("", "preremove", words.remove)
	}
}

func TestAnAppArmorThatCannotParseTheProfileIsNotGivenIt(t *testing.T) {
	s := newSystem(t, "exit 1")
	s.expect("", "postinstall", "configure")
	s.expect("", "preremove", "remove")
}

func TestAProfileOfTheAdministratorsIsLeftAlone(t *testing.T) {
	const own = "profile drawbar /opt/drawbar {}\n"
	s := newSystem(t, "")
	s.write(active, own)
	if said := s.expect(own, "postinstall", "configure"); !strings.Contains(said, "is your own") {
		t.Errorf("it said %q", said)
	}
	s.expect(own, "preremove", "remove")
}
