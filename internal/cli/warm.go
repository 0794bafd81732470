package cli

import (
	"time"

	"drawbar/internal/detect/learned"
	"drawbar/internal/redact"
)

// ballast is never touched, and lets as much more garbage gather. Go collects each time that the heap has
// doubled, which for a heap of a few megabytes would be every few turns, and several times during a start.
func ballast() []byte { return make([]byte, 16<<20) }

// warmAfter is past the end of a command that does nothing, and before any agent's first request.
const warmAfter = 150 * time.Millisecond

// warmUp loads, while the agent starts, what its first turn would otherwise wait for.
func (f *firewall) warmUp() {
	f.upstream.LoadRoots() // a package manager needs them at once
	select {
	case <-f.running.Done():
		return
	case <-time.After(warmAfter):
	}
	learned.Builtin()
	f.recorder.redactor.FindAs(redact.Elsewhere, "", `token = "none"`)
}
