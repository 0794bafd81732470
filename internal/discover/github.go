package discover

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

var githubCom = flow.Target{Host: "github.com", Port: 443, TLS: true}

// ghHost is an entry of gh's hosts.yml. With no token there, gh keeps it in the keyring.
type ghHost struct {
	Token    string `yaml:"oauth_token,omitempty"`
	User     string `yaml:"user,omitempty"`
	Protocol string `yaml:"git_protocol,omitempty"`
}

// ghHosts returns where the token for a GitHub server goes, and whether that is an Enterprise Server.
func ghHosts(server flow.Target) (hosts flow.Hosts, enterprise bool) {
	switch {
	case server == githubCom:
		return https("github.com", "api.github.com", "uploads.github.com", "codeload.github.com", "raw.githubusercontent.com"), false
	case strings.HasSuffix(server.Host, ".ghe.com"):
		return https(server.Host, "api."+server.Host, "uploads."+server.Host), false
	}
	return flow.Hosts{flow.Exactly(server)}, true
}

// findGitHub follows `gh help environment`: which token goes where, and which comes first.
func (f *Found) findGitHub(h Host) {
	path := filepath.Join(configDir(h, "GH_CONFIG_DIR", "gh"), "hosts.yml")
	var stored map[string]ghHost
	f.loadLogins(h, path, decodeYAML, &stored, "run `gh auth login`")

	servers := map[flow.Target]string{githubCom: githubCom.Host} // by gh's name for each
	if name := strings.TrimSpace(h.Getenv("GH_HOST")); name != "" {
		f.addServer(servers, "GH_HOST", name)
	}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		f.addServer(servers, "a host in "+path, name)
	}
	var cloud, own vault.Credential
	for _, server := range sortedTargets(servers) {
		hosts, enterprise := ghHosts(server)
		if server != githubCom {
			f.guard("github", hosts...)
		}
		if enterprise {
			own.Hosts = append(own.Hosts, hosts...)
		} else {
			cloud.Hosts = append(cloud.Hosts, hosts...)
		}
	}
	cloud.Name = f.addVariable(h, cloud, "GH_TOKEN", "GITHUB_TOKEN")
	if len(own.Hosts) > 0 {
		own.Name = f.addVariable(h, own, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
	}

	for _, server := range sortedTargets(servers) {
		name := servers[server]
		forge := forge{target: server, user: "x-access-token", variable: cloud.Name, github: true}
		if _, enterprise := ghHosts(server); enterprise {
			forge.variable = own.Name
		}
		// People export a narrow token so that the stored one is not used.
		if entry, ok := stored[name]; ok && forge.variable == "" {
			forge.stored = f.addGHLogin(h, name, server, entry, path)
		}
		if entry, ok := stored[name]; ok {
			f.ghLogins = append(f.ghLogins, ghLogin{name, entry.User, forge})
		}
		f.forges = append(f.forges, forge)
	}
}

func (f *Found) addGHLogin(h Host, name string, server flow.Target, entry ghHost, path string) string {
	c := vault.Credential{Name: "gh " + server.String(), Login: "run `gh auth login --hostname " + server.String() + "`"}
	c.Hosts, _ = ghHosts(server)
	if !f.addValue(c, path, entry.Token) {
		c.Like = "gho_" + strings.Repeat("x", 36)
		c.Fetch = optional(printedBy(h, host.Helper{
			Command: []string{"gh", "auth", "token", "--hostname=" + name},
			Env:     []string{"GH_CONFIG_DIR=" + filepath.Dir(path), "GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false"},
		}))
		f.add(c, "`gh auth token`"+onFirstUse)
	}
	return c.Name
}

type ghLogin struct {
	name, user string
	forge      forge
}

// ghConfig returns a hosts.yml of decoys, or nil.
func (f *Found) ghConfig(v *vault.Vault) []byte {
	hosts := map[string]ghHost{}
	for _, l := range f.ghLogins {
		if decoy := f.decoyFor(v, l.forge.target, l.forge.variable, l.forge.stored); decoy != "" {
			hosts[l.name] = ghHost{Token: decoy, User: l.user, Protocol: "https"}
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	return encodeYAML(hosts)
}
