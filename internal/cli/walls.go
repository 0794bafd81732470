package cli

import (
	"os"
	"runtime"

	"drawbar/internal/sandbox"
	"drawbar/internal/seatbelt"
)

// walls are one system's way to enclose a run and to lead it to the proxy.
type walls interface {
	site() site
	// build returns the sandbox, in which nothing runs yet.
	build(*firewall, job, sandbox.Spec) (box, error)
	// environ adds the way out to env, once the sandbox is built.
	environ(env []string) []string
	// follow takes in edited settings.
	follow(*install)
	// close may be called again.
	close()
}

// A site is how the command finds what is made for it.
type site struct {
	path func(name string) string // of a file in insideFiles
	// These are for walls that share the host's file tree and loopback.
	homeMoves       bool
	proxyURL, token string
}

type box interface {
	Start(sandbox.Command) error
	Signal(os.Signal) error
	Stopped() <-chan struct{}
	Continue() error
	Wait() (int, error)
}

// openWalls is a variable so that tests on Linux can choose Seatbelt.
var openWalls = func() (walls, error) {
	if runtime.GOOS == "linux" {
		return &namespaces{foundation: sandbox.Prepare()}, nil
	}
	return openSeatbelt(seatbelt.Launcher)
}

// namespaces are the walls on Linux.
type namespaces struct {
	foundation *sandbox.Foundation
	*network
}

func (*namespaces) site() site { return site{path: func(name string) string { return name }} }

func (n *namespaces) build(f *firewall, j job, spec sandbox.Spec) (box, error) {
	built, err := n.foundation.Build(spec)
	if err == nil {
		n.network, err = connect(f, built, j)
	}
	return built, err
}

func (n *namespaces) close() {
	if n.network != nil {
		n.network.close()
	}
	n.foundation.Close()
}
