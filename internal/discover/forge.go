package discover

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// A forge is a server that git may log in to over HTTPS.
type forge struct {
	target flow.Target
	user   string // the name that goes with a token
	github bool

	// The names of its credentials, if there are any, in the order in which git takes them.
	variable, netrc, helper, stored string
}

// addServer reads a host or a URL, and returns the name that it has in servers.
func (f *Found) addServer(servers map[flow.Target]string, setting, name string) string {
	address := strings.TrimSpace(name)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	} else {
		name = ""
	}
	server, err := parseBase(address)
	if err != nil {
		f.problem("%s is ignored: %v", setting, err)
		return ""
	}
	servers[server.target] = cmp.Or(name, server.target.String())
	return servers[server.target]
}

func sortedTargets[T any](targets map[flow.Target]T) []flow.Target {
	return slices.SortedFunc(maps.Keys(targets), func(a, b flow.Target) int {
		return cmp.Or(cmp.Compare(a.Addr(), b.Addr()), cmp.Compare(a.Scheme(), b.Scheme()))
	})
}

// decoyFor returns the decoy of the first of the named credentials that may go to target.
func (f *Found) decoyFor(v *vault.Vault, target flow.Target, names ...string) string {
	for _, name := range names {
		if c := f.named(name); target.TLS && c.Hosts.Match(target) || !target.TLS && c.UnsafePlainHosts.Match(target) {
			return v.Decoy(name)
		}
	}
	return ""
}

// GitEnv returns the variables that make git log in to each forge with a decoy,
// and reach GitHub's SSH remotes over HTTPS.
func (f *Found) GitEnv(v *vault.Vault) []string {
	var config []gitSetting
	var done []flow.Target
	for _, forge := range f.forges {
		root := forge.target.Scheme() + "://" + forge.target.String() + "/"
		if forge.github {
			config = append(config,
				gitSetting{"url." + root + ".insteadOf", "git@" + forge.target.Host + ":"},
				gitSetting{"url." + root + ".insteadOf", "ssh://git@" + forge.target.Host + "/"})
		}
		// A header, because Gemini CLI switches credential helpers off for the commands that it runs.
		if decoy := f.decoyFor(v, forge.target, forge.variable, forge.netrc, forge.helper, forge.stored); decoy != "" && !slices.Contains(done, forge.target) {
			config, done = append(config, gitSetting{"http." + root + ".extraHeader", "Authorization: Basic " + basicPair(forge.user, decoy)}), append(done, forge.target)
		}
	}
	return gitConfigEnv(config)
}

func basicPair(user, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
}

type gitSetting struct{ key, value string }

func gitConfigEnv(config []gitSetting) (env []string) {
	for n, setting := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, setting.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, setting.value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(config)))
}
