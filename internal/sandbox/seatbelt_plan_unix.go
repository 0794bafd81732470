//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"drawbar/internal/seatbelt"
)

// macFolders are readable where they exist. /System is not among them whole: every user's files are below it too.
var macFolders = []string{
	"/usr", "/bin", "/sbin", "/opt", "/nix/store", "/private/etc",
	"/System/Library", "/System/iOSSupport", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
	"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java",
	"/Applications/Xcode.app", "/Library/Preferences/com.apple.dt.Xcode.plist",
	"/private/var/select", "/private/var/db/xcode_select_link", "/private/var/db/timezone", "/private/var/db/dyld",
}

// homebrewData is where Homebrew's servers keep their databases and logs.
var homebrewData = []string{"/opt/homebrew/var", "/usr/local/var"}

// macShared hold other programs' files, or other disks.
var macShared = []string{"/dev", "/private/tmp", "/private/var/tmp", "/private/var/run", "/private/var/folders", "/Volumes"}

// A policyPlanner turns a Spec into a Seatbelt policy.
type policyPlanner struct {
	seatbelt.Policy
	home string
}

// planPolicy takes the run's folder, of which only the parts named by own are inside.
func planPolicy(spec Spec, folder string, own ...string) (seatbelt.Policy, error) {
	if err := spec.checkPaths(); err != nil {
		return seatbelt.Policy{}, err
	}
	p := &policyPlanner{home: canonical(spec.Home)}
	for _, name := range append(own, spec.PrivateHome) {
		p.Own = append(p.Own, p.reach(name))
	}
	for _, name := range spec.Hidden {
		_, links := resolve(name, hostLink) // these could be turned to the agent's own files
		p.Hidden, p.Protected = append(p.Hidden, canonical(name)), append(p.Protected, unfollowed(links)...)
	}
	if err := p.addPlaces(spec, folder); err != nil {
		return seatbelt.Policy{}, err
	}
	if dir := canonical(cmp.Or(spec.Dir, spec.Workspace)); !isDir(dir) || !withinAny(dir, slices.Concat(p.Writable, p.ReadOnly)) || withinAny(dir, p.Hidden) {
		return seatbelt.Policy{}, fmt.Errorf("plan the sandbox: the working directory %q is not a folder in the sandbox", spec.Dir)
	}
	p.addGuards(spec)
	for _, list := range []*[]string{&p.ReadOnly, &p.Protected, &p.Pinned, &p.Passed} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	return p.Policy, nil
}

func (p *policyPlanner) addPlaces(spec Spec, folder string) error {
	workspace := p.reach(spec.Workspace)
	if why := p.tooWide(workspace, folder, true); why != "" {
		return fmt.Errorf("refusing %q as the workspace: %s\nhint: change to the project's own folder and run again", spec.Workspace, why)
	}
	if withinAny(workspace, p.Hidden) {
		return fmt.Errorf("refusing %q as the workspace: it lies within Drawbar's own files\nhint: give Drawbar a folder of its own in DRAWBAR_HOME", spec.Workspace)
	}
	p.Writable = []string{workspace}
	for i, name := range slices.Concat(slices.Sorted(slices.Values(spec.Writable)), macFolders, spec.ReadOnly) {
		_, links := resolve(name, hostLink)
		path, writable := canonical(name), i < len(spec.Writable)
		planted := slices.ContainsFunc(append(unfollowed(links), path), func(at string) bool { return withinAny(at, p.Writable) || withinAny(at, p.Own) })
		if planted || withinAny(path, p.Hidden) || !exists(path) {
			continue
		}
		if why := p.tooWide(path, folder, writable); why != "" {
			return fmt.Errorf("refusing to show %q in the sandbox: %s", name, why)
		}
		if writable {
			p.Writable = append(p.Writable, p.reach(name))
		} else {
			p.ReadOnly = append(p.ReadOnly, p.reach(name))
		}
	}
	return nil
}

// tooWide says why a path must not be opened, or returns "". Nothing can be mounted
// over the home folder here, so no folder above it can be shown even for reading.
func (p *policyPlanner) tooWide(path, runFolder string, writable bool) string {
	holds := func(folder string) bool { return within(folder, path) }
	switch {
	case holds(p.home):
		return "it holds your home folder"
	case holds(runFolder):
		return "it holds the folder for temporary files (TMPDIR)"
	case slices.ContainsFunc(macShared, holds), writable && slices.ContainsFunc(macFolders, holds):
		return "it belongs to the system"
	}
	return ""
}

// addGuards pins the folders above what it guards: a rule knows a file only by its path.
func (p *policyPlanner) addGuards(spec Spec) {
	asked := slices.Concat(p.Writable, p.ReadOnly)
	for _, folder := range homebrewData {
		if !slices.ContainsFunc(asked, func(path string) bool { return within(path, folder) }) {
			p.Hidden = append(p.Hidden, folder)
		}
	}
	p.Protected = slices.DeleteFunc(append(p.Protected, unfollowed(spec.Protected)...), func(path string) bool { return !withinAny(path, p.Writable) })
	// A writable place that became a link would widen the next run.
	p.Pinned = slices.Concat(unfollowed(spec.Pinned), p.Writable, p.Own)
	for _, path := range slices.Concat(p.Pinned, p.Protected, p.Hidden) {
		p.Pinned = append(p.Pinned, slices.DeleteFunc(foldersAbove(path), func(folder string) bool { return !withinAny(folder, asked) })...)
	}
}

// reach lets a path be walked to by the name that it was given, and returns where that leads.
func (p *policyPlanner) reach(name string) string {
	_, links := resolve(name, hostLink)
	path := canonical(name)
	for _, step := range append(unfollowed(links), path) {
		p.Passed = append(append(p.Passed, step), foldersAbove(step)...)
	}
	return path
}

func foldersAbove(path string) (folders []string) {
	for path = filepath.Dir(path); path != "/"; path = filepath.Dir(path) {
		folders = append(folders, path)
	}
	return folders
}

// canonical returns the one name of path that Seatbelt compares. The path need not exist.
func canonical(path string) string {
	if path = realPath(path); isDir(path) {
		return kernelName(path)
	}
	return filepath.Join(canonical(filepath.Dir(path)), filepath.Base(path))
}

// unfollowed is canonical for paths whose last part, if it is a link, is meant itself.
func unfollowed(paths []string) (names []string) {
	for _, path := range paths {
		names = append(names, filepath.Join(canonical(filepath.Dir(path)), filepath.Base(path)))
	}
	return names
}
