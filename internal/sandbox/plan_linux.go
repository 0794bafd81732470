package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
)

// systemFolders are visible read-only where they exist. Of /sys there is only
// what runtimes read to size themselves.
var systemFolders = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt",
	"/nix/store", "/nix/var/nix/profiles", "/run/current-system", "/gnu/store",
	"/var/lib/ca-certificates",
	"/sys/devices/system", "/sys/fs/cgroup", "/sys/kernel/mm",
}

// scratchFolders start empty. The host's own hold its sockets.
// In a sticky /dev, the kernel would refuse ">/dev/null" to all but root.
var scratchFolders = layers{
	"/run": {Kind: scratchLayer}, "/dev": {Kind: scratchLayer},
	"/tmp": {Kind: tempLayer}, "/var/tmp": {Kind: tempLayer}, "/dev/shm": {Kind: tempLayer}, "/run/lock": {Kind: tempLayer},
}

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

var fixedLinks = map[string]string{
	"/dev/ptmx": "pts/ptmx", "/dev/fd": "/proc/self/fd", "/var/run": "../run", "/var/lock": "../run/lock",
	"/dev/stdin": "/proc/self/fd/0", "/dev/stdout": "/proc/self/fd/1", "/dev/stderr": "/proc/self/fd/2",
}

// A planner turns a Spec into a layout. Its paths are real paths.
type planner struct {
	layout
	home, workspace string
	hidden          []string
	untrusted       []string          // where an earlier run may have left links
	aliases         map[string]string // the name that a path was given by, to the path
	secrets         func() []string   // of the system
}

func planLayout(spec Spec, secrets func() []string) (*layout, error) {
	if err := spec.checkPaths(); err != nil {
		return nil, err
	}
	p := &planner{
		layout:    layout{Layers: ownLayers(), Dir: realPath(spec.Workspace)},
		home:      realPath(spec.Home),
		workspace: realPath(spec.Workspace),
		aliases:   map[string]string{},
		secrets:   secrets,
	}
	for _, path := range append([]string{spec.PrivateHome}, spec.Hidden...) {
		p.hidden = append(p.hidden, realPath(path))
	}
	for _, step := range []func(Spec) error{p.addWritable, p.addReadOnly, p.addHome, p.addAliases, p.addFiles, p.addGuards, p.setDir} {
		if err := step(spec); err != nil {
			return nil, err
		}
	}
	return &p.layout, nil
}

func ownLayers() layers {
	l := layers{"/proc": {Kind: procLayer}, "/dev/pts": {Kind: terminalsLayer}}
	maps.Copy(l, scratchFolders)
	for _, path := range devices {
		l[path] = layer{Kind: deviceLayer, Source: path}
	}
	for path, target := range fixedLinks {
		l[path] = layer{Kind: linkLayer, Source: target}
	}
	return l
}

// tooWide says why a host path must not appear inside, or returns "".
func (p *planner) tooWide(path string, kind layerKind) string {
	holds := func(folder string) bool { return within(folder, path) }
	switch {
	case path == "/":
		return "it is the whole file system"
	case path == p.home:
		return "it is your home folder"
	case kind == writableLayer && holds(p.home):
		return "it contains your home folder"
	case slices.ContainsFunc(scratchFolders.paths(), holds), within(path, "/proc"),
		kind == writableLayer && (within(path, "/sys") || slices.ContainsFunc(systemFolders, holds)):
		return "it belongs to the system"
	}
	return ""
}

func (p *planner) addWritable(spec Spec) error {
	if why := p.tooWide(p.workspace, writableLayer); why != "" {
		return fmt.Errorf("refusing %q as the workspace: %s\nhint: change to the project's own folder and run again", spec.Workspace, why)
	}
	if withinAny(p.workspace, p.hidden) {
		return fmt.Errorf("refusing %q as the workspace: it lies within Drawbar's own files\nhint: give Drawbar a folder of its own in DRAWBAR_HOME", spec.Workspace)
	}
	p.Layers[p.workspace] = layer{Kind: writableLayer, Source: p.workspace}
	p.aliases[spec.Workspace] = p.workspace
	p.untrusted = []string{p.workspace, realPath(spec.PrivateHome)}
	return p.show(spec.Writable, writableLayer)
}

func (p *planner) addReadOnly(spec Spec) error {
	if err := p.show(slices.Concat(systemFolders, spec.ReadOnly), readOnlyLayer); err != nil {
		return err
	}
	// The host replaces files here by rename, which would undo a mount over them.
	return p.Layers.unfold(realPath("/etc"))
}

func (p *planner) show(paths []string, kind layerKind) error {
	for _, name := range slices.Sorted(slices.Values(paths)) {
		path, links := resolve(name, hostLink)
		planted := slices.ContainsFunc(append(links, path), func(at string) bool { return withinAny(at, p.untrusted) })
		if planted || withinAny(path, p.hidden) || !exists(path) {
			continue
		}
		if why := p.tooWide(path, kind); why != "" {
			return fmt.Errorf("refusing to show %q in the sandbox: %s", name, why)
		}
		p.aliases[name] = path
		p.Layers[path] = layer{Kind: kind, Source: path}
		if kind == writableLayer {
			p.untrusted = append(p.untrusted, path)
		}
	}
	return nil
}

func (p *planner) addHome(spec Spec) error {
	if slices.ContainsFunc(systemFolders, func(folder string) bool { return within(folder, p.home) }) {
		return fmt.Errorf("refusing %q as the home folder: it holds system folders\nhint: set HOME to a folder of your own", spec.Home)
	}
	p.aliases[spec.Home] = p.home
	return p.Layers.place(p.home, layer{Kind: homeLayer, Source: realPath(spec.PrivateHome)}, fs.ModeDir)
}

// addAliases makes each path answer to the name that it was given by.
func (p *planner) addAliases(Spec) error {
	for _, name := range slices.Sorted(maps.Keys(p.aliases)) {
		at := p.Layers.follow(name)
		if holder, kind := p.Layers.holder(at); at != p.aliases[name] && holder != at && !kind.showsHost() {
			p.Layers[at] = layer{Kind: linkLayer, Source: p.aliases[name]}
		}
	}
	return nil
}

func (p *planner) addFiles(spec Spec) error {
	trust, err := trustFiles(spec.CA, p.Layers.follow)
	if err != nil {
		return err
	}
	for _, files := range []map[string][]byte{systemFiles(spec.Home), trust, spec.Files} {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			path := filepath.Join(p.Layers.follow(filepath.Dir(name)), filepath.Base(name))
			if err := p.Layers.place(path, layer{Kind: fileLayer, Data: files[name]}, 0); err != nil {
				return fmt.Errorf("make room for %q in the sandbox: %w", name, err)
			}
		}
	}
	return nil
}

func (p *planner) addGuards(spec Spec) error {
	protected := slices.Clone(spec.Protected)
	for _, path := range spec.Hidden {
		_, links := resolve(path, hostLink) // these could be turned to the agent's own files
		protected = append(protected, links...)
	}
	for kind, paths := range map[guardKind][]string{pinGuard: spec.Pinned, protectGuard: protected} {
		for _, path := range paths {
			// A link is guarded itself, and not followed.
			path = filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
			if p.Layers.kindAt(path) == writableLayer {
				p.Guards = append(p.Guards, guard{kind, path})
			}
		}
	}
	for _, path := range p.hidden {
		if err := p.hideOwn(path); err != nil {
			return err
		}
	}
	sockets, err := hostSockets(p.workspace)
	if err != nil {
		return err
	}
	for _, path := range sockets {
		p.hide(path)
	}
	for _, path := range p.secrets() {
		if p.Layers.kindAt(path) == readOnlyLayer {
			p.hide(path)
		}
	}
	return nil
}

// hideOwn hides one of Drawbar's own paths, and keeps its name from being taken over.
func (p *planner) hideOwn(path string) error {
	holder, kind := p.Layers.holder(path)
	if kind.showsHost() && within(p.home, path) {
		return fmt.Errorf("hide %q: it contains the home folder\nhint: give Drawbar a folder of its own in DRAWBAR_HOME", path)
	}
	if kind == writableLayer {
		if !exists(path) {
			return fmt.Errorf("hide %q: it does not exist, so the agent could create it\nhint: create it, or keep Drawbar's files outside the project", path)
		}
		p.Held = append(p.Held, path)
		for folder := filepath.Dir(path); folder != holder && within(folder, holder); folder = filepath.Dir(folder) {
			p.Guards = append(p.Guards, guard{pinGuard, folder})
		}
	}
	p.hide(path)
	return nil
}

func (p *planner) hide(path string) {
	if !p.Layers.kindAt(path).showsHost() {
		return
	}
	if p.Layers[path].Kind == readOnlyLayer {
		delete(p.Layers, path)
	}
	if p.Layers.kindAt(path).showsHost() {
		p.Guards = append(p.Guards, guard{hideGuard, path})
	}
}

func (p *planner) setDir(spec Spec) error {
	if spec.Dir == "" {
		return nil
	}
	p.Dir = realPath(spec.Dir)
	if !filepath.IsAbs(spec.Dir) || !isDir(p.Dir) || !p.Layers.kindAt(p.Dir).showsHost() || withinAny(p.Dir, p.hidden) {
		return fmt.Errorf("plan the sandbox: the working directory %q is not a folder in the sandbox", spec.Dir)
	}
	return nil
}
