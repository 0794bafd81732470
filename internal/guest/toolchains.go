package guest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

var (
	// systemFolder matches what the sandbox shows anyway.
	systemFolder = lazy.Regexp(`^/(usr|s?bin|lib\w*|etc|nix/store|gnu/store)(/|$)`)
	// sharedFolder matches what holds sockets or other people's files, and Windows under WSL.
	sharedFolder = lazy.Regexp(`^/(\w*|var/(tmp|run|lib)|run/user(/\d+)?|(proc|sys|dev)/.*|mnt/[a-z](/.*)?)$`)
)

// Toolchains returns the host paths to bind read-only, each at its own path, so
// that command and the programs on PATH run. It never returns HOME, a folder that
// holds credentials, or a cache that a tool must write.
func Toolchains(h Host, command string) []string {
	t := &toolchains{host: h, home: host.Resolve(h.Dir("", "")), secrets: secretPlacesOf(h), seen: map[string]bool{}, shown: map[string]bool{}}
	for _, m := range managers {
		if folders := m.folders(h); isDir(folders[0]) {
			t.managed = append(t.managed, folders)
		}
	}
	for _, dir := range h.Path() {
		t.addFolder(dir)
		if exists(filepath.Join(dir, "rustup")) {
			t.show(h.Dir("RUSTUP_HOME", ".rustup"))
		}
	}
	for _, name := range []string{"GOROOT", "JAVA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"} {
		if prefix := h.Getenv(name); filepath.IsAbs(prefix) {
			t.addFolder(filepath.Join(prefix, "bin"))
		}
	}
	if h.Project != "" { // an environment that is not active yet still needs its Python
		t.addFolder(filepath.Join(h.Project, ".venv", "bin"))
	}
	if program := t.find(command); program != "" {
		t.addProgram(program)
		if next := interpreter(program); next != "" && !h.InProject(program) {
			t.addProgram(next)
		}
	}
	return t.outermost()
}

type toolchains struct {
	host        Host
	home        string
	secrets     secretPlaces
	managed     [][]string // the folders of each manager that the user has
	seen, shown map[string]bool
}

func (t *toolchains) find(command string) string {
	candidates := []string{command}
	if !strings.Contains(command, "/") {
		candidates = nil
		for _, dir := range t.host.Path() {
			candidates = append(candidates, filepath.Join(dir, command))
		}
	}
	if i := slices.IndexFunc(candidates, host.IsProgram); i >= 0 {
		program, _ := filepath.Abs(candidates[i])
		return program
	}
	return ""
}

// addFolder adds a folder of programs, and where its links lead.
func (t *toolchains) addFolder(dir string) {
	if t.seen[dir] || systemFolder().MatchString(dir) && !host.Within(dir, "/usr/local") || sharedFolder().MatchString(dir) || !isDir(dir) {
		return
	}
	t.seen[dir] = true
	resolved, untrusted := host.Resolve(dir), t.host.InProject(dir)
	if !untrusted {
		t.addManager(resolved)
		t.show(dir)
		t.show(installation(t.home, resolved)...)
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == os.ModeSymlink {
			t.addProgram(filepath.Join(dir, entry.Name()))
		}
	}
}

// addProgram adds a program, every link on the way to it, and its installation.
func (t *toolchains) addProgram(path string) {
	if !host.IsProgram(path) {
		return
	}
	program := host.Resolve(path)
	t.addManager(program)
	// The agent may have made this link, to be shown more on its next run. It gets toolchains only.
	if t.host.InProject(path) {
		return
	}
	switch dir := filepath.Dir(program); {
	case modulesTree().MatchString(dir):
		t.show(installation(t.home, dir)...)
	case isBin(dir):
		t.addFolder(dir)
	}
	for {
		t.show(path)
		target, err := os.Readlink(path)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(host.Resolve(filepath.Dir(path)), target)
		}
		if path = target; t.seen[path] {
			return
		}
		t.seen[path] = true
	}
}

func (t *toolchains) addManager(path string) {
	for _, folders := range t.managed {
		if host.Within(path, folders[0]) || host.Within(path, host.Resolve(folders[0])) {
			t.show(folders...)
		}
	}
}

// show adds those of paths that exist and are safe.
func (t *toolchains) show(paths ...string) {
	for _, path := range paths {
		if systemFolder().MatchString(path) || t.shown[path] || t.covered(path) || !exists(path) {
			continue
		}
		resolved := host.Resolve(path)
		holdsProject := t.host.Project != "" && host.Within(host.Resolve(t.host.Project), resolved)
		if !holdsProject && !t.host.InProject(path) && !sharedFolder().MatchString(resolved) && !t.secrets.exposedBy(resolved) {
			t.shown[path] = true
		}
	}
}

// covered reports whether a folder above path is shown, with no link between them that leads out of it.
func (t *toolchains) covered(path string) bool {
	for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
		if t.shown[dir] {
			return host.Within(host.Resolve(filepath.Dir(path)), host.Resolve(dir)) && (!isDir(path) || host.Within(host.Resolve(path), host.Resolve(dir)))
		}
	}
	return false
}

func (t *toolchains) outermost() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.shown)), t.covered)
}
