// Package discover finds what the user already has on the host: credentials,
// model providers, clusters and package registries. It reads only the environment
// and HOME that it is given, and changes nothing. A file that it cannot use is a
// problem to report, and the rest is still found.
package discover

import (
	"context"
	"crypto/x509"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/vault"
)

// Host is the user's side of the sandbox.
type Host struct {
	Env  []string
	Home string
	// Project is the folder that the agent can write, if any. No program in it is run.
	Project string
}

// Extra is a [[credential]] entry of the settings.
type Extra struct {
	Env   string
	Hosts flow.Hosts
}

// Found is what [Find] found.
type Found struct {
	Credentials []vault.Credential
	Providers   []Provider
	Endpoints   []policy.Endpoint
	Trust       []Trust
	Problems    []string // for the person; safe to print
}

// Trust is a cluster's own certificate authority, for that host only.
type Trust struct {
	Host       flow.HostPattern
	Roots      []*x509.Certificate // none means the usual roots
	ServerName string              // the name to verify, if it is not the host's
}

// A Provider is a model provider's host, or part of one.
type Provider struct {
	Host  flow.HostPattern
	Paths []string // prefixes; none means every path
}

// Matches reports whether r goes to the provider.
func (p Provider) Matches(r *flow.Request) bool { return false }

// Find looks through the host's environment and files.
func Find(h Host, extra []Extra) *Found { return &Found{} }

// Kubeconfig returns a kubeconfig for the client, or nil if the user has none.
func (f *Found) Kubeconfig(v *vault.Vault, caPEM []byte) []byte { return nil }

// GitEnv returns the variables that make git log in to GitHub with the decoy.
func (f *Found) GitEnv(v *vault.Vault) []string { return nil }

// Registries knows the package registries that the user's own tools name.
type Registries struct{}

// NewRegistries asks nothing yet.
func NewRegistries(h Host) *Registries { return &Registries{} }

// Reads reports whether req is a plain read of one of the registries.
func (r *Registries) Reads(ctx context.Context, req *flow.Request) bool { return false }

// Env returns the variables that point the sandbox's tools at the user's registries.
func (r *Registries) Env() []string { return nil }
