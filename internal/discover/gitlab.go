package discover

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

var gitlabCom = flow.Target{Host: "gitlab.com", Port: 443, TLS: true}

// glabConfig holds the fields of glab's config.yml that we use.
type glabConfig struct {
	Host     string              `yaml:"host,omitempty"`
	Protocol string              `yaml:"git_protocol,omitempty"`
	Hosts    map[string]glabHost `yaml:"hosts"`
}

type glabHost struct {
	Token       string `yaml:"token,omitempty"`
	User        string `yaml:"user,omitempty"`
	APIHost     string `yaml:"api_host,omitempty"`
	APIProtocol string `yaml:"api_protocol,omitempty"`
	Subfolder   string `yaml:"subfolder,omitempty"`
	SSHHost     string `yaml:"ssh_host,omitempty"`
	Keyring     string `yaml:"use_keyring,omitempty"`
	OAuth       string `yaml:"is_oauth2,omitempty"`
	ClientID    string `yaml:"client_id,omitempty"`
	Expiry      string `yaml:"oauth2_expiry_date,omitempty"`
}

// loggedIn is false for the entry that glab writes for gitlab.com on its first start.
func (g glabHost) loggedIn() bool {
	return g.Token != "" || g.User != "" || g.Keyring == "true" || g.OAuth == "true"
}

type glabLogin struct {
	name     string
	settings glabHost // with no token
	forge    forge
}

func glabDir(h Host) string {
	// glab prefers its old place to XDG_CONFIG_HOME.
	old := h.Dir("GLAB_CONFIG_DIR", ".config/glab-cli")
	if _, err := os.Stat(filepath.Join(old, "config.yml")); err == nil {
		return old
	}
	return configDir(h, "GLAB_CONFIG_DIR", "glab-cli")
}

func (f *Found) findGitLab(h Host) {
	path := filepath.Join(glabDir(h), "config.yml")
	var config glabConfig
	f.loadLogins(h, path, decodeGlab, &config, "run `glab auth login`")

	servers := map[flow.Target]string{}
	usual := cmp.Or(h.Getenv("GITLAB_HOST"), h.Getenv("GITLAB_URI"), h.Getenv("GL_HOST"), config.Host, gitlabCom.Host)
	f.glabDefault = f.addServer(servers, "glab's host", usual)
	for _, name := range slices.Sorted(maps.Keys(config.Hosts)) {
		if config.Hosts[name].loggedIn() {
			f.addServer(servers, "a host in "+path, name)
		}
	}

	// glab sends a variable's token to every server.
	anywhere := vault.Credential{Headers: []string{"Private-Token"}}
	for _, server := range sortedTargets(servers) {
		for _, target := range glabTargets(server, config.Hosts[servers[server]]) {
			if bind(&anywhere, target); target != gitlabCom {
				f.guard("gitlab", flow.Exactly(target))
			}
		}
	}
	variable := f.addVariable(h, anywhere, "GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN")
	for _, server := range sortedTargets(servers) {
		name := servers[server]
		entry, forge := config.Hosts[name], forge{target: server, user: "oauth2", variable: variable}
		if variable == "" && entry.loggedIn() {
			forge.stored = f.addGlabLogin(h, name, server, entry, path)
		}
		entry.Token, entry.Keyring = "", ""
		f.forges, f.glabLogins = append(f.forges, forge), append(f.glabLogins, glabLogin{name, entry, forge})
	}
}

// glabTargets returns a server, and its API, which may be elsewhere.
func glabTargets(server flow.Target, entry glabHost) []flow.Target {
	api, err := parseBase(cmp.Or(entry.APIProtocol, server.Scheme()) + "://" + cmp.Or(entry.APIHost, server.String()))
	if err != nil {
		return []flow.Target{server}
	}
	return []flow.Target{server, api.target}
}

func (f *Found) addGlabLogin(h Host, name string, server flow.Target, entry glabHost, path string) string {
	c := vault.Credential{
		Name: "glab " + server.String(), Headers: []string{"Private-Token"},
		Login: "run `glab auth login --hostname " + server.String() + "`",
	}
	for _, target := range glabTargets(server, entry) {
		bind(&c, target)
	}
	helper := host.Helper{Env: []string{"GLAB_CONFIG_DIR=" + filepath.Dir(path), "GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false"}}
	switch {
	case entry.OAuth == "true":
		// The token lasts two hours. This command refreshes it, so glab remains the refresh token's one owner.
		helper.Command, helper.Input = []string{"glab", "auth", "git-credential", "get"}, "protocol=https\nhost="+name+"\n\n"
		c.Like = strings.Repeat("0", 64)
		c.Fetch = func(ctx context.Context) (vault.Secret, time.Time, error) {
			answer, err := h.Ask(ctx, helper)
			got := parseGitAnswer(answer)
			return vault.NewSecret(got.password), got.expiry, err
		}
	case f.addValue(c, path, entry.Token):
		return c.Name
	default:
		helper.Command = []string{"glab", "config", "get", "token", "--host=" + name}
		c.Like, c.Fetch = "glpat-"+strings.Repeat("x", 20), printedBy(h, helper)
	}
	c.Fetch = optional(c.Fetch)
	f.add(c, "`glab`"+onFirstUse)
	return c.Name
}

// glabConfig returns a config.yml of decoys, or nil.
func (f *Found) glabConfig(v *vault.Vault) []byte {
	config := glabConfig{Host: f.glabDefault, Protocol: "https", Hosts: map[string]glabHost{}}
	for _, l := range f.glabLogins {
		entry := l.settings
		if entry.Token = f.decoyFor(v, l.forge.target, l.forge.variable, l.forge.stored); entry.Token == "" {
			continue
		}
		if entry.Expiry = ""; l.forge.variable != "" {
			entry.OAuth = ""
		} else if entry.OAuth == "true" {
			entry.Expiry = "01 Jan 68 00:00 UTC" // as late as RFC 822 goes, so that it never refreshes a decoy
		}
		config.Hosts[l.name] = entry
	}
	if len(config.Hosts) == 0 {
		return nil
	}
	return encodeYAML(config)
}

// decodeGlab drops the tag that glab leaves on a value that was once empty, as in "token: !!null glpat-…".
func decodeGlab(data []byte, value any) error {
	return decodeYAML(bytes.ReplaceAll(data, []byte(": !!null "), []byte(": ")), value)
}
