package discover

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// doctlConfig holds the fields of doctl's config.yaml that we use.
type doctlConfig struct {
	Token    string            `yaml:"access-token,omitempty"` // of the context "default"
	Contexts map[string]string `yaml:"auth-contexts,omitempty"`
	Context  string            `yaml:"context,omitempty"`
	APIURL   string            `yaml:"api-url,omitempty"`
}

func doctlCredential(context string) string { return "doctl " + context }

func (f *Found) findDigitalOcean(h Host) {
	path := cmp.Or(h.Getenv("DIGITALOCEAN_CONFIG"), filepath.Join(h.Dir("XDG_CONFIG_HOME", ".config"), "doctl", "config.yaml"))
	var config doctlConfig
	f.loadLogins(h, path, decodeYAML, &config, "run `doctl auth init`")
	f.doctl = doctlConfig{Context: cmp.Or(h.Getenv("DIGITALOCEAN_CONTEXT"), config.Context), Contexts: map[string]string{}}

	c := vault.Credential{Hosts: https("api.digitalocean.com")}
	if address := cmp.Or(h.Getenv("DIGITALOCEAN_API_URL"), config.APIURL); address != "" {
		api, err := parseBase(address)
		if err != nil {
			f.problem("doctl's log-ins are ignored, for its api-url: %v", err)
			return
		}
		bind(&c, api.target)
		f.guard("digitalocean", flow.Exactly(api.target))
		f.doctl.APIURL = api.String() + "/"
	}
	if f.addVariable(h, c, "DIGITALOCEAN_ACCESS_TOKEN") != "" {
		config.Token = ""
	}
	f.addVariable(h, c, "DIGITALOCEAN_TOKEN") // Terraform's
	tokens := map[string]string{}
	maps.Copy(tokens, config.Contexts)
	tokens["default"] = config.Token
	for _, context := range slices.Sorted(maps.Keys(tokens)) {
		c.Name, c.Login = doctlCredential(context), "run `doctl auth init --context "+context+"`"
		if f.addValue(c, path, tokens[context]) {
			f.doctl.Contexts[context] = ""
		}
	}
}

// doctlConfig returns a config.yaml of decoys, or nil. A context that is left
// out stays current, so that doctl fails rather than act on another account.
func (f *Found) doctlConfig(v *vault.Vault) []byte {
	config := f.doctl
	config.Token, config.Contexts = v.Decoy(doctlCredential("default")), map[string]string{}
	for context := range f.doctl.Contexts {
		if decoy := v.Decoy(doctlCredential(context)); decoy != "" && context != "default" {
			config.Contexts[context] = decoy
		}
	}
	if config.Token+config.Context+config.APIURL == "" && len(config.Contexts) == 0 {
		return nil
	}
	return encodeYAML(config)
}
