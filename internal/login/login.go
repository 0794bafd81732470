// Package login is where a log-in that takes more than a swap of strings plugs in.
//
// A [Finder] looks at the host and returns what it found, without the network and without
// running a program. Each [Login] that the workspace wants is then started with the vault,
// and returns what its clients need.
package login

import (
	"maps"
	"net/http"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/vault"
)

// A Finder finds the log-ins of one kind. It runs at every start, and has a few milliseconds.
type Finder func(Host) []Login

// Host is the user's side of the sandbox.
type Host struct {
	host.Host
	StateDir string // for locks; never for a secret
	// Transport reaches servers as the settings say (extra_ca, connect_to, the company proxy),
	// for requests of Drawbar's own. They pass no gate. It works once the log-ins have started.
	Transport http.RoundTripper
}

// A Login is something that the user is logged in to.
type Login struct {
	Name   string     // what `doctor` and the settings call it
	Source string     // where it was found; "" if nothing was, and it is not to be listed
	Hosts  flow.Hosts // where it may go
	// Problem says why it does not work, and how to log in again. It holds no secret.
	Problem string

	Endpoints []policy.Endpoint // to be guarded, whether or not the workspace wants the log-in
	Providers flow.Hosts        // that count as the agent's own model provider

	// Start gives the vault its keeper and credentials. It may be nil, and is not called if
	// the settings leave the log-in out. After an error the other log-ins still start.
	Start func(*vault.Vault) (Supply, error)
}

// A Supply is what a client needs to log in. It holds decoys only.
type Supply struct {
	Env   []string // NAME=value
	Files []File
	// Home holds whole files by their path in the sandbox's HOME, and Settings keys to lay over
	// an agent's own file there. Both go when they are no longer supplied.
	Home     map[string][]byte
	Settings []host.Login
	// Places gives `drawbar env`, whose client has its own HOME, the variables that lead to
	// files of Home or their folders. It leaves out the other files, and Settings.
	Places map[string]string
}

// A File is one that clients only read, and find by a variable.
type File struct {
	Name     string // unique, with no folder
	Variable string // is set to its path
	Content  []byte
}

// Add puts other after what s holds.
func (s *Supply) Add(other Supply) {
	s.Env, s.Files = append(s.Env, other.Env...), append(s.Files, other.Files...)
	s.Settings = append(s.Settings, other.Settings...)
	s.Home, s.Places = union(s.Home, other.Home), union(s.Places, other.Places)
}

func union[V any](first, second map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	return both
}
