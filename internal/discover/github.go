package discover

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/vault"
)

// A forge is a GitHub server that git should reach over HTTPS.
type forge struct {
	target     flow.Target
	credential string // its name, or "" if the user has none
}

// findGitHub follows `gh help environment`: which token goes where, and which comes first.
func (f *Found) findGitHub(h Host) {
	github := flow.Target{Host: "github.com", Port: 443, TLS: true}
	hosts := https("github.com", "api.github.com", "uploads.github.com", "codeload.github.com", "raw.githubusercontent.com")
	targets := []flow.Target{github}

	if name := strings.TrimSpace(h.Getenv("GH_HOST")); name != "" {
		switch own, err := flow.ParseTarget(name, true); {
		case err != nil:
			f.problem("GH_HOST is ignored: %v", err)
		case own == github:
		case strings.HasSuffix(own.Host, ".ghe.com"):
			tenant := https(own.Host, "api."+own.Host, "uploads."+own.Host)
			f.guard("github", tenant...)
			hosts, targets = append(hosts, tenant...), append(targets, own)
		default:
			f.guard("github", flow.Exactly(own))
			token := f.addTokens(h, flow.Hosts{flow.Exactly(own)}, "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
			f.forges = append(f.forges, forge{own, token})
		}
	}
	token := f.addTokens(h, hosts, "GH_TOKEN", "GITHUB_TOKEN")
	for _, target := range targets {
		f.forges = append(f.forges, forge{target, token})
	}
}

// addTokens returns the first of names that is set.
func (f *Found) addTokens(h Host, hosts flow.Hosts, names ...string) (first string) {
	for _, name := range names {
		if !f.has(name) && f.add(vault.Credential{Name: name, Env: []string{name}, Hosts: hosts}, h.Getenv(name)) && first == "" {
			first = name
		}
	}
	return first
}

func (f *Found) guard(service string, hosts ...flow.HostPattern) {
	for _, pattern := range hosts {
		if endpoint := (policy.Endpoint{Host: pattern, Service: service}); !slices.Contains(f.Endpoints, endpoint) {
			f.Endpoints = append(f.Endpoints, endpoint)
		}
	}
}

// GitEnv returns the variables that make git reach GitHub over HTTPS, SSH
// remotes included, and log in there with the decoy.
func (f *Found) GitEnv(v *vault.Vault) []string {
	var env []string
	set := func(key, value string) {
		n := len(env) / 2
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, value))
	}
	for _, forge := range f.forges {
		root := "https://" + forge.target.String() + "/"
		set("url."+root+".insteadOf", "git@"+forge.target.Host+":")
		set("url."+root+".insteadOf", "ssh://git@"+forge.target.Host+"/")
		// A header, because Gemini CLI switches credential helpers off for the commands that it runs.
		if decoy := v.Decoy(forge.credential); decoy != "" {
			set("http."+root+".extraHeader", "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("x-access-token:"+decoy)))
		}
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(env)/2))
}
