package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"
)

// socketSearchLimit is how many of a workspace's entries are searched, nearest the top first.
const socketSearchLimit = 20_000

// In /proc/net/unix, a path follows seven fields.
var boundPath = regexp.MustCompile(`(?m)^(?:\S+ +){7}(/.*)$`)

// hostSockets lists the Unix sockets that host programs have open. A read-only
// mount does not stop connect(2), so each one that is visible must be covered.
func hostSockets(workspace string) ([]string, error) {
	table, err := os.ReadFile("/proc/net/unix")
	if err != nil {
		return nil, fmt.Errorf("list the host's sockets: %w", err)
	}
	sockets := searchSockets(workspace)
	for _, match := range boundPath.FindAllSubmatch(table, -1) {
		if info, err := os.Stat(string(match[1])); err == nil && info.Mode().Type() == fs.ModeSocket {
			sockets = append(sockets, realPath(string(match[1])))
		}
	}
	slices.Sort(sockets)
	return slices.Compact(sockets), nil
}

// searchSockets finds what the kernel's table does not show: sockets bound by
// a relative name, or by a container that shares the project.
func searchSockets(workspace string) []string {
	var sockets []string
	for queue, seen := []string{workspace}, 0; len(queue) > 0 && seen < socketSearchLimit; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0])
		seen += len(entries)
		for _, entry := range entries {
			path := filepath.Join(queue[0], entry.Name())
			if entry.IsDir() && entry.Name() != "node_modules" {
				queue = append(queue, path)
			} else if entry.Type() == fs.ModeSocket && !abandoned(path) {
				sockets = append(sockets, path)
			}
		}
	}
	return sockets
}

// abandoned reports whether nobody holds the socket, so that a server inside
// may replace it. A datagram socket can ask this without reaching the holder.
func abandoned(path string) bool {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return errors.Is(unix.Connect(fd, &unix.SockaddrUnix{Name: path}), unix.ECONNREFUSED)
}
