package aws

import (
	"cmp"
	"path/filepath"
	"slices"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/login"
	"drawbar/internal/service/aws/catalog"
	"drawbar/internal/vault"
)

// bedrockHosts returns the service's host in each region that an agent would call with these profile values.
func (s *settings) bedrockHosts(service string, values section) (hosts flow.Hosts) {
	for _, region := range []string{
		s.claudeRegion, s.host.Getenv("AWS_REGION"), s.host.Getenv("AWS_DEFAULT_REGION"), cmp.Or(values["region"], "us-east-1"),
	} {
		pattern := flow.HostPattern{Host: service + "." + region + ".amazonaws.com", Port: 443}
		if catalog.IsRegion(region) && !slices.Contains(hosts, pattern) {
			hosts = append(hosts, pattern)
		}
	}
	return hosts
}

func claudeRegion(h login.Host) string {
	var settings struct {
		Env struct {
			Region string `json:"AWS_REGION"`
		}
	}
	// Package discover reports it if it cannot be read.
	_ = host.Load(filepath.Join(h.Dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json"), host.DecodeJSON, &settings)
	return settings.Env.Region
}

// bedrockKey finds an API key, which is a plain bearer token.
func (s *settings) bedrockKey() []login.Login {
	const name = "AWS_BEARER_TOKEN_BEDROCK"
	key, values := s.host.Getenv(name), s.profiles[s.current()]
	if key == "" {
		return nil
	}
	runtime := s.bedrockHosts("bedrock-runtime", values)
	c := vault.Credential{Name: name, Env: []string{name}, Secret: vault.NewSecret(key), Hosts: append(s.bedrockHosts("bedrock", values), runtime...)}
	return []login.Login{{Name: name, Source: "the environment", Hosts: c.Hosts, Providers: runtime, Start: func(v *vault.Vault) (login.Supply, error) {
		_, err := v.Put(c)
		return login.Supply{}, err
	}}}
}
