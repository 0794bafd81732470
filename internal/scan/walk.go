package scan

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// walk yields every file under paths, each folder in the order of its names.
// A path that the person named is followed even if it is a link.
func walk(paths []string) iter.Seq[result] {
	return func(yield func(result) bool) {
		for _, path := range paths {
			if !walkRoot(path, yield) {
				return
			}
		}
	}
}

func walkRoot(path string, yield func(result) bool) bool {
	r := result{path: path, surface: surfaceOf(path)}
	info, err := os.Stat(path)
	if err != nil {
		return yield(r.failed(err))
	}
	if !info.IsDir() {
		return yield(r)
	}
	root, err := resolve(path)
	if err != nil {
		return yield(r.failed(err))
	}
	return tree{root, yield}.folder(path)
}

// A tree is one folder being walked.
type tree struct {
	root  string // absolute, with no links in it
	yield func(result) bool
}

func (t tree) folder(dir string) bool {
	entries, err := os.ReadDir(dir)
	if err != nil && !t.yield(result{path: dir}.failed(err)) {
		return false
	}
	for _, entry := range entries {
		if !t.entry(child(dir, entry.Name()), entry) {
			return false
		}
	}
	return true
}

func (t tree) entry(path string, entry fs.DirEntry) bool {
	if entry.IsDir() {
		return entry.Name() == ".git" || t.folder(path)
	}
	r := result{path: path, surface: surfaceOf(path)}
	switch {
	case entry.Type().IsRegular():
		return t.yield(r)
	case entry.Type()&fs.ModeSymlink != 0:
		return t.link(r)
	}
	return t.yield(r.passedOver(errIrregular.Error()))
}

// link scans a linked file under the link's name, which may make it a rules file.
func (t tree) link(r result) bool {
	target, err := resolve(r.path)
	if err != nil {
		r.status, r.reason = passed, "link leads nowhere"
		return t.yield(r)
	}
	inside, err := filepath.Rel(t.root, target)
	if err != nil || !filepath.IsLocal(inside) {
		return t.yield(r.passedOver("link leads out of the tree"))
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return t.yield(r.failed(err))
	case info.Mode().IsRegular():
		return t.yield(r)
	case !info.IsDir():
		return t.yield(r.passedOver(errIrregular.Error()))
	case slices.Contains(strings.Split(filepath.ToSlash(inside), "/"), ".git"):
		return t.yield(r.passedOver("link leads into .git"))
	}
	return true // the walk reaches that folder by its own name
}

// child does not clean dir as filepath.Join would: ".." after a link is not the link's folder.
func child(dir, name string) string {
	if dir == "." {
		return name
	}
	return strings.TrimRight(dir, "/") + "/" + name
}

func resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = child(dir, path)
	}
	return filepath.EvalSymlinks(path)
}

// passedOver marks what the walk leaves alone. An agent would load a rules file all
// the same, so the scan is not complete without it.
func (r result) passedOver(reason string) result {
	r.status, r.reason = passed, reason
	if r.surface == flow.Rules {
		r.status = unread
	}
	return r
}

func (r result) failed(err error) result {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // the report names the path already
	}
	r.status, r.reason = unread, err.Error()
	return r
}
