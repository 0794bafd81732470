// Package sandbox runs a command inside rootless Linux namespaces, or on macOS under a [Seatbelt].
//
// The command sees the files that a [Spec] lists and a network with only
// loopback. Its one way out is a socket that the caller opens inside with
// [Sandbox.Listen]. Where any wall cannot be built, [New] fails; there is no
// weaker mode.
//
// The walls are built by a second copy of the running program, which stays as
// the sandbox's pid 1, so main and TestMain must call [Init] first.
package sandbox

import (
	"errors"
	"os"
)

// Where [Spec.CA] appears inside.
const (
	CAFile     = "/run/drawbar/ca.pem"     // alone
	BundleFile = "/run/drawbar/bundle.pem" // after the system's roots
)

// Errors from [Sandbox.Start], which a shell reports as status 127 and 126.
var (
	ErrNotFound      = errors.New("command not found in the sandbox")
	ErrNotExecutable = errors.New("command cannot be executed")
)

var initCalled bool

// Init must be the first call in main and in TestMain. In a process that this package starts it does not return.
func Init() {
	initCalled = true
	initNamespaces()
	initSeatbelt()
}

// Ports are the TCP ports on the host's 127.0.0.1 that a [Seatbelt] leaves open.
type Ports struct {
	Proxy   uint16
	Host    []uint16 // to connect to
	Publish []uint16 // to listen on and connect to
}

// Spec lists what is inside besides the system's folders. All paths are absolute.
type Spec struct {
	// Workspace is the writable project folder. Dir is the working directory,
	// by default the workspace.
	Workspace, Dir string
	// PrivateHome is a host folder that appears, writable, at the path Home.
	Home, PrivateHome string
	// ReadOnly and Writable host paths appear at their own paths. Missing ones
	// are skipped, as are those within, or reached through, a writable place.
	ReadOnly, Writable []string
	// Protected paths lie within writable places and are made read-only.
	Protected []string
	// Pinned folders stay writable but cannot be renamed or removed.
	Pinned []string
	// Hidden paths are never visible. One within a writable place must exist,
	// or the command could create it.
	Hidden []string
	// Files are read-only files, by their path inside. Those in /run can be
	// edited, as kubectl does to switch contexts; the edits are lost at exit.
	Files map[string][]byte
	// CA holds PEM certificates to add to the trust store inside.
	CA []byte
}

// Command is the program to run inside.
type Command struct {
	// Env is the whole environment. Args[0] is looked up in its PATH.
	Args, Env []string
	// A nil stream is the TTY, or /dev/null without one. Only pipes and the TTY
	// are handed in; other files are copied through a pipe. A terminal other
	// than the TTY is never read: as Stdin it gives no input.
	Stdin, Stdout, Stderr *os.File
	// TTY is a pty slave to be the controlling terminal, or nil.
	TTY *os.File
}
