// Package host reads the user's side of the sandbox: variables, settings files
// and the answers of the user's own tools. It uses only the environment and HOME
// that it is given, and runs nothing that an agent could have written.
package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Host is the user's side of the sandbox.
type Host struct {
	Env  []string
	Home string
	// Project is the folder that the agent can write, if there is one. Nothing in it is trusted.
	Project string
	// Writable lists further folders that the agent can write, which count as the project.
	Writable []string
}

// A Login is what to set in one of an agent's files so that it logs in with a decoy.
type Login struct {
	File     string // relative to HOME
	Settings map[string]any
}

// Getenv returns a variable's value, or "".
func (h Host) Getenv(name string) string {
	for _, variable := range slices.Backward(h.Env) {
		if key, value, _ := strings.Cut(variable, "="); key == name {
			return value
		}
	}
	return ""
}

// Dir returns the folder that the variable names, or else underHome within HOME.
// A variable that points into the project is ignored. With no HOME it is the
// null device, below which there are no files.
func (h Host) Dir(variable, underHome string) string {
	if dir := h.Getenv(variable); filepath.IsAbs(dir) && !h.InProject(dir) {
		return filepath.Clean(dir)
	}
	if !filepath.IsAbs(h.Home) {
		return os.DevNull
	}
	return filepath.Join(h.Home, underHome)
}

// Path returns the absolute folders of PATH, in order.
func (h Host) Path() []string {
	var dirs []string
	for _, dir := range filepath.SplitList(h.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs
}

// InProject reports whether an agent could decide what is at path: whether it,
// or a folder on the way to it, is in the project or is a link that leads there.
func (h Host) InProject(path string) bool {
	path, err := filepath.Abs(path)
	reaches := func(folder string) bool {
		return folder != "" && (err != nil || leadsInto(path, Resolve(folder), maxLinks))
	}
	return reaches(h.Project) || slices.ContainsFunc(h.Writable, reaches)
}

const maxLinks = 40 // as in Linux

func leadsInto(path, project string, links int) bool {
	volume := filepath.VolumeName(path)
	walked := volume + "/"
	for name := range strings.SplitSeq(filepath.ToSlash(path[len(volume):]), "/") {
		if walked = filepath.Join(walked, name); Within(walked, project) {
			return true
		}
		target, err := os.Readlink(walked)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(walked) + "/" + target
		}
		resolved, err := filepath.EvalSymlinks(walked)
		if links == 0 || leadsInto(target, project, links-1) {
			return true
		}
		if err != nil {
			return false // it leads nowhere
		}
		walked = resolved
	}
	return false
}

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && dir != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Resolve returns path without links, or as it is if it leads nowhere.
func Resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
