// Package discover finds what the user already has on the host: credentials,
// model providers, clusters and package registries. It reads only the environment
// and HOME that it is given, and changes nothing. A file that it cannot use is a
// problem to report, and the rest is still found.
package discover

import (
	"crypto/x509"
	"slices"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/login"
	"drawbar/internal/policy"
	"drawbar/internal/upstream"
	"drawbar/internal/vault"
)

// Host is the user's environment and HOME, and the project, which is not trusted.
type Host = host.Host

// Found is what [Find] found.
type Found struct {
	Credentials  []vault.Credential     // ready for [vault.Open]
	Listed       []login.Login          // every credential, those that cannot be used too
	Certificates *upstream.Certificates // of kubeconfig users, once they are used
	Providers    []Provider
	Endpoints    []policy.Endpoint
	Trust        []Trust
	Problems     []string // for the person; safe to print
	// LocalRegistries are the loopback ports on which the user's tools expect a mirror.
	LocalRegistries flow.Hosts

	claudeApproved bool // the user has told Claude Code to use the API key

	holders     map[string]string // the credential that each variable is for, even a broken one
	telemetry   []Provider
	forges      []forge
	ghLogins    []ghLogin
	glabLogins  []glabLogin
	glabDefault string
	registries  []registryLogin
	machines    []string // of .netrc
	doctl       doctlConfig
	kube        *kubeconfig // the client's, but for its decoys and CA
}

// Trust is how a cluster's certificate is verified, for that host only.
type Trust struct {
	Host       flow.HostPattern
	Roots      []*x509.Certificate // none means the usual roots
	ServerName string              // the name to verify, if it is not the host's
}

// Find looks through the host's environment and files. It asks git for its
// settings, and leaves every other program until a credential is used.
func Find(h Host, extra []Extra) *Found {
	f := &Found{Certificates: &upstream.Certificates{}, holders: map[string]string{}}
	extra = merged(extra)
	for _, entry := range extra {
		if entry.hasOwnSource() {
			f.addSourced(h, entry)
			h.Env = append(slices.Clip(h.Env), entry.Env+"=")
		}
	}
	f.findModels(h)
	f.findGitHub(h)
	f.findGitLab(h)
	f.findGitHelpers(h)
	f.findNetrc(h)
	f.findClusters(h)
	f.findContainerRegistries(h)
	f.findDigitalOcean(h)
	f.findLocalRegistries(h)
	for _, entry := range extra {
		if !entry.hasOwnSource() {
			f.addFromVariable(h, entry)
		}
	}
	return f
}

func (f *Found) guard(service string, hosts ...flow.HostPattern) {
	for _, pattern := range hosts {
		if endpoint := (policy.Endpoint{Host: pattern, Service: service}); !slices.Contains(f.Endpoints, endpoint) {
			f.Endpoints = append(f.Endpoints, endpoint)
		}
	}
}

// https returns a pattern for port 443 of each host.
func https(names ...string) flow.Hosts {
	hosts := make(flow.Hosts, len(names))
	for i, name := range names {
		hosts[i] = flow.HostPattern{Host: name, Port: 443}
	}
	return hosts
}
