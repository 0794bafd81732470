// Package guest decides what the sandbox is given: its environment, the host's
// toolchains and the user's own settings. All three start from allow-lists, and
// what they give is then cleared of credentials.
package guest

import "drawbar/internal/discover/host"

// Host is the user's environment and HOME, and the project, which is not trusted.
type Host = host.Host
