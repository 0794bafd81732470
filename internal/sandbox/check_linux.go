package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Check builds a sandbox and runs a command in it. An error says what failed,
// with the fix on a line that starts with "hint: ".
func Check() error { return withScratchSpec(checkNamespaces) }

func checkNamespaces(spec Spec) error {
	s, err := New(spec)
	if err != nil {
		return err
	}
	defer s.Close()
	listener, err := s.Listen("127.0.0.1:443")
	if err != nil {
		return withHint(fmt.Errorf("open a port in the sandbox: %w", err), os.DirFS("/"))
	}
	defer listener.Close()
	return withHint(runShell(s), os.DirFS("/"))
}

// withHint adds the likeliest fix to the kernel's refusal, going by the settings under root.
func withHint(err error, root fs.FS) error {
	setting := func(name string) string {
		value, _ := fs.ReadFile(root, "proc/sys/"+name)
		return strings.TrimSpace(string(value))
	}
	present := func(name string) bool {
		_, err := fs.Stat(root, name)
		return err == nil
	}
	denied := errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES)
	var hint string
	switch {
	case errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EUSERS):
		hint = "the limit on namespaces is zero or used up; raise it with: sudo sysctl -w user.max_user_namespaces=15000 (and keep it in /etc/sysctl.d)"
	case denied && setting("kernel/unprivileged_userns_clone") == "0":
		hint = "user namespaces are switched off; allow them with: sudo sysctl -w kernel.unprivileged_userns_clone=1 (and keep it in /etc/sysctl.d)"
	case (denied || errors.Is(err, unix.ENOSYS)) && (present(".dockerenv") || present("run/.containerenv")):
		hint = "this container forbids nested namespaces; start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined " +
			"--security-opt systempaths=unconfined (Podman: unmask=ALL), or run \"drawbar serve\" outside it"
	case denied && setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		hint = appArmorHint()
	case denied:
		hint = "the system forbids this; look for a denial by SELinux, AppArmor or seccomp in \"sudo dmesg\", and check that you may enter every folder above the project"
	case errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EINVAL):
		hint = "the sandbox needs Linux 5.12 or later with user namespaces; WSL 1 and gVisor will not do"
	default:
		return err
	}
	return fmt.Errorf("%w\nhint: %s", err, hint)
}

// appArmorHint names paths that root owns: a profile for one that the user
// can write would lift the restriction for any program put there.
func appArmorHint() string {
	quoted := func(path string) string { return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'" }
	hint := "AppArmor restricts user namespaces; allow them for Drawbar alone:\n"
	if self, err := os.Executable(); err == nil && self != "/usr/bin/drawbar" && self != "/usr/local/bin/drawbar" {
		hint = "AppArmor restricts user namespaces; allow them for Drawbar alone, then run it as /usr/local/bin/drawbar:\n" +
			"  sudo install " + quoted(self) + " /usr/local/bin/drawbar\n"
		if worker := filepath.Join(filepath.Dir(self), "drawbar-model"); exists(worker) {
			hint += "  sudo install " + quoted(worker) + " /usr/local/bin/\n"
		}
	}
	return hint + "  printf '%s\\n' 'abi <abi/4.0>,' 'profile drawbar /usr/{,local/}bin/drawbar flags=(unconfined) {' '  userns,' " +
		"'  include if exists <local/drawbar>' '}' | sudo tee /etc/apparmor.d/drawbar\n" +
		"  sudo apparmor_parser -r /etc/apparmor.d/drawbar"
}
