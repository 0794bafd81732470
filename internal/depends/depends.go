// Package depends reads which registry packages a project depends on, and which
// versions it pins, from its manifests and lockfiles. The agent may have written
// them, so nothing outside the project is read and all work is bounded.
// Ecosystems are "npm", "pypi", "go" and "cargo". Start with [Open].
package depends

import (
	"sync"
	"time"
)

// Project follows the files in one folder. It is safe for concurrent use.
type Project struct {
	dir     string
	atStart func() *Set

	mu        sync.Mutex
	latest    *Set
	goodUntil time.Time
}

// A project with more files and folders than smallProject is walked at most once in their number times restPerEntry.
const (
	smallProject = 1000
	restPerEntry = 30 * time.Microsecond
)

// Open returns at once, and copies the project's files in the background.
// They are parsed when their ecosystem is first asked about.
func Open(dir string) *Project {
	p := &Project{dir: dir, latest: &Set{}}
	p.atStart = sync.OnceValue(p.refresh)
	go p.atStart()
	return p
}

// AtStart returns what the files said at [Open], whatever was written since.
func (p *Project) AtStart() *Set { return p.atStart() }

// Now returns what the files say now, reading only those that changed.
// It returns the same Set for as long as none did.
func (p *Project) Now() *Set {
	p.atStart()
	return p.refresh()
}

func (p *Project) refresh() *Set {
	called := time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if called.Before(p.goodUntil) { // callers that queued behind one walk share the next
		return p.latest
	}
	p.goodUntil = time.Now()
	files, entries := survey(p.dir, p.latest.files)
	if entries > smallProject {
		p.goodUntil = time.Now().Add(time.Duration(entries) * restPerEntry)
	}
	if !p.latest.holds(files) {
		p.latest = newSet(files)
	}
	return p.latest
}
