package discover

import (
	"slices"

	"drawbar/internal/login"
	"drawbar/internal/vault"
)

// Keep gives the vault the keepers that these credentials need.
func (f *Found) Keep(v *vault.Vault) {
	v.Keep(accountless{})
	v.Keep(single{v})
	v.Keep(anonymous{})
}

// Supply returns what logs clients in with decoys. caPEM and proxyURL are as for [Found.Kubeconfig].
func (f *Found) Supply(v *vault.Vault, caPEM []byte, proxyURL string) login.Supply {
	supply := login.Supply{Env: slices.Concat(v.Env(), f.GitEnv(v)), Settings: f.Logins(v), Home: map[string][]byte{}, Places: map[string]string{}}
	if kubeconfig := f.Kubeconfig(v, caPEM, proxyURL); kubeconfig != nil {
		supply.Files = []login.File{{Name: "kubeconfig", Variable: "KUBECONFIG", Content: kubeconfig}}
	}
	for _, tool := range []struct {
		variable, place, below string
		config                 []byte
	}{
		{"GH_CONFIG_DIR", ".config/gh", "/hosts.yml", f.ghConfig(v)},
		{"GLAB_CONFIG_DIR", ".config/glab-cli", "/config.yml", f.glabConfig(v)},
		{"DOCKER_CONFIG", ".docker", "/config.json", f.dockerConfig(v)},
		{"DIGITALOCEAN_CONFIG", ".config/doctl/config.yaml", "", f.doctlConfig(v)},
		{"NETRC", ".netrc", "", f.netrc(v)},
	} {
		if tool.config != nil {
			supply.Home[tool.place+tool.below], supply.Places[tool.variable] = tool.config, tool.place
		}
	}
	return supply
}
