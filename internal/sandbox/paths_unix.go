//go:build unix

package sandbox

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (s Spec) checkPaths() error {
	for _, f := range []struct{ name, path string }{{"workspace", s.Workspace}, {"home", s.Home}, {"private home", s.PrivateHome}} {
		if !filepath.IsAbs(f.path) {
			return fmt.Errorf("plan the sandbox: the %s %q is not an absolute path", f.name, f.path)
		}
	}
	for _, path := range slices.Concat(s.ReadOnly, s.Writable, s.Protected, s.Pinned, s.Hidden, slices.Collect(maps.Keys(s.Files))) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("plan the sandbox: %q is not an absolute path", path)
		}
	}
	for _, folder := range []string{s.Workspace, s.PrivateHome} {
		if !isDir(folder) {
			return fmt.Errorf("plan the sandbox: %q is not a folder", folder)
		}
	}
	return nil
}

const maxLinks = 40 // as in the kernel

// resolve returns path with its links followed, and where those links were.
// The path need not exist.
func resolve(path string, link func(string) (target string, ok bool)) (resolved string, links []string) {
	resolved = "/"
	for rest := path; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(resolved, name)
		target, ok := link(next)
		if !ok || len(links) == maxLinks {
			resolved = next
			continue
		}
		links, rest = append(links, next), target+"/"+rest
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}

func hostLink(path string) (string, bool) {
	target, err := os.Readlink(path)
	return target, err == nil
}

func realPath(path string) string {
	resolved, _ := resolve(path, hostLink)
	return resolved
}

// within reports whether path is folder or lies below it.
func within(path, folder string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
