// Package discover finds what the user already has on the host: credentials,
// model providers, clusters and package registries. It reads only the environment
// and HOME that it is given, and changes nothing. A file that it cannot use is a
// problem to report, and the rest is still found.
package discover

import (
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/vault"
)

// Host is the user's environment and HOME, and the project, which is not trusted.
type Host = host.Host

// Extra is a [[credential]] entry of the settings.
type Extra struct {
	Env   string
	Hosts flow.Hosts
}

// Found is what [Find] found.
type Found struct {
	Credentials []vault.Credential // ready for [vault.Open]
	Providers   []Provider
	Endpoints   []policy.Endpoint
	Trust       []Trust
	Problems    []string // for the person; safe to print
	// LocalRegistries are the loopback ports on which the user's tools expect a mirror.
	LocalRegistries flow.Hosts

	claudeApproved bool // the user has told Claude Code to use the API key

	telemetry []Provider
	forges    []forge
	kube      *kubeconfig // the client's, but for its decoys and CA
}

// Trust is how a cluster's certificate is verified, for that host only.
type Trust struct {
	Host       flow.HostPattern
	Roots      []*x509.Certificate // none means the usual roots
	ServerName string              // the name to verify, if it is not the host's
}

// Find looks through the host's environment and files. It runs no program.
func Find(h Host, extra []Extra) *Found {
	f := &Found{}
	f.findModels(h)
	f.findGitHub(h)
	f.findClusters(h)
	f.findContainerRegistries(h)
	f.findLocalRegistries(h)
	f.findExtra(h, extra)
	return f
}

func (f *Found) findExtra(h Host, extra []Extra) {
	var names []string
	hosts := map[string]flow.Hosts{}
	for _, entry := range extra {
		if !slices.Contains(names, entry.Env) {
			names = append(names, entry.Env)
		}
		hosts[entry.Env] = append(hosts[entry.Env], entry.Hosts...)
	}
	for _, name := range names {
		c := vault.Credential{Name: name, Env: []string{name}, Hosts: hosts[name], Custom: true}
		value := h.Getenv(name)
		if strings.TrimSpace(value) == "" {
			f.problem("[[credential]] names %s, which is not set", name)
		}
		// A well-known variable keeps its stricter rules on its well-known hosts.
		if f.has(name) {
			c.Name, c.Env = name+" ([[credential]])", nil
		}
		f.add(c, value)
	}
}

// add keeps c, with value as its secret, and reports whether there is such a credential.
func (f *Found) add(c vault.Credential, value string) bool {
	// A value read from a file with CRLF line ends keeps its CR.
	if value = strings.TrimSpace(value); value == "" {
		return false
	}
	c.Secret = vault.NewSecret(value)
	if err := c.Check(); err != nil {
		f.problem("%v", err)
		return false
	}
	f.Credentials = append(f.Credentials, c)
	return true
}

func (f *Found) has(name string) bool {
	return slices.ContainsFunc(f.Credentials, func(c vault.Credential) bool { return c.Name == name })
}

func (f *Found) problem(format string, args ...any) {
	f.Problems = append(f.Problems, plain.Line(fmt.Sprintf(format, args...)))
}

// https returns a pattern for port 443 of each host.
func https(names ...string) flow.Hosts {
	hosts := make(flow.Hosts, len(names))
	for i, name := range names {
		hosts[i] = flow.HostPattern{Host: name, Port: 443}
	}
	return hosts
}
