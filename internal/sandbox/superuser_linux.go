package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// restrainRoot does nothing unless we are the host's root, whom the kernel lets
// change its settings by file mode alone, with no capability. The guards also
// stop a nested namespace from mounting a /proc without them.
func restrainRoot() error {
	var stat unix.Stat_t
	if err := unix.Stat("/proc/sys", &stat); err != nil {
		return err
	}
	// An owner from outside our namespace shows as nobody, whom we may be.
	mayWrite := unix.Access("/proc/sys/kernel/core_pattern", unix.W_OK) == nil
	if int(stat.Uid) != os.Geteuid() || stat.Uid != 0 && !mayWrite {
		return nil
	}
	// A cgroup namespace would let root mount the host's cgroups afresh, writable.
	if err := os.WriteFile("/proc/sys/user/max_cgroup_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entry.Name() == "1" || entry.Type() == os.ModeSymlink {
			continue
		}
		// Even a file that takes no writes would take a chmod, for the whole host.
		g := guard{hideGuard, "/proc/" + entry.Name()}
		if openToOthers(info) {
			g.Kind = protectGuard
		}
		if err := g.raise(unix.AT_FDCWD, g.Path); err != nil {
			return err
		}
	}
	return nil
}
