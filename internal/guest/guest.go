// Package guest decides what the sandbox is given: its environment, the host's
// toolchains and the user's own settings. All three are allow-lists, and none holds a credential.
package guest

import "drawbar/internal/discover/host"

// Host is the user's environment and HOME, and the project, which is not trusted.
type Host = host.Host

// Environ returns the harmless part of env, and the variables named in pass.
func Environ(env, pass []string) []string { return nil }

// ProxyEnv returns the variables that send clients through the proxy and make them accept its CA.
func ProxyEnv(proxyURL, caFile, bundleFile, javaTrustStore string) []string { return nil }

// Toolchains returns the host paths to bind read-only, each at its own path.
func Toolchains(h Host, command string) []string { return nil }

// Seed is what is left to do after [SeedHome].
type Seed struct {
	ReadOnly []string // host paths to bind read-only, each at its own path
	Problems []string // for the person; safe to print
}

// SeedHome brings the user's own settings into privateHome, which the sandbox sees at h.Home.
func SeedHome(h Host, privateHome string) (Seed, error) { return Seed{}, nil }
