package discover

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// findModels finds model providers and their keys, in the environment and in the
// user's own settings for Claude Code, Codex and Gemini CLI.
func (f *Found) findModels(h Host) {
	settings := f.claudeSettings(h)
	claude, gemini := settings.env(), f.geminiEnv(h)
	// A key goes where the user's own client would send it.
	bases := map[string][]base{}
	for _, v := range vendors {
		for _, name := range v.baseURLs {
			for _, text := range slices.Compact([]string{h.Getenv(name), claude[name]}) {
				f.addBase(bases, name, text, v.keys...)
			}
		}
	}
	f.addCodexBases(bases, h)

	credentials := map[string]vault.Credential{}
	for _, v := range vendors {
		hosts := https(v.also...)
		for _, s := range v.api {
			hosts = append(hosts, https(s.host)...)
		}
		for _, s := range slices.Concat(v.api, v.login) {
			f.Providers = append(f.Providers, Provider{Host: https(s.host)[0], Paths: s.paths})
		}
		for _, s := range v.reports {
			f.telemetry = append(f.telemetry, Provider{Host: https(s.host)[0], Paths: s.paths})
		}
		for _, name := range v.keys {
			credentials[name] = vault.Credential{Hosts: slices.Clip(hosts), Query: v.query}
		}
	}
	for name, list := range bases {
		c := credentials[name]
		for _, b := range list {
			if b.target.TLS {
				c.Hosts = append(c.Hosts, flow.Exactly(b.target))
			} else {
				c.UnsafePlainHosts = append(c.UnsafePlainHosts, flow.Exactly(b.target))
			}
		}
		credentials[name] = c
	}
	for _, name := range slices.Sorted(maps.Keys(credentials)) {
		c := credentials[name]
		c.Name, c.Env = name, []string{name}
		key := cmp.Or(claude[name], h.Getenv(name), gemini[name]) // in the agents' own order
		source := fromEnvironment
		if claude[name] != "" {
			source = "Claude Code's settings.json"
		} else if h.Getenv(name) == "" {
			source = "Gemini CLI's .env"
		}
		if f.holders[name] == "" {
			f.addValue(c, source, key)
		}
	}
	stored := credentials["CODEX_API_KEY"]
	stored.Name, stored.Login = codexLogin, "run `codex login`"
	f.addValue(stored, "Codex's auth.json", f.storedCodexKey(h))
	f.addClaudeKeys(h, credentials[claudeKey], settings.APIKeyHelper)
}

// addBase makes a base URL a provider, and one of the hosts of each key.
func (f *Found) addBase(bases map[string][]base, setting, text string, keys ...string) {
	if text == "" {
		return
	}
	b, err := parseBase(text)
	if err != nil {
		f.problem("%s is ignored: %v", setting, err)
		return
	}
	f.Providers = append(f.Providers, b.provider())
	for _, key := range keys {
		if key != "" {
			bases[key] = append(bases[key], b)
		}
	}
}

func (f *Found) addCodexBases(bases map[string][]base, h Host) {
	var config struct {
		BaseURL   string `toml:"openai_base_url"`
		Providers map[string]struct {
			BaseURL string `toml:"base_url"`
			EnvKey  string `toml:"env_key"`
		} `toml:"model_providers"`
	}
	f.load(h, filepath.Join(h.Dir("CODEX_HOME", ".codex"), "config.toml"), host.DecodeTOML, &config)
	f.addBase(bases, "Codex's openai_base_url", config.BaseURL, "OPENAI_API_KEY", "CODEX_API_KEY")
	for _, name := range slices.Sorted(maps.Keys(config.Providers)) {
		provider := config.Providers[name]
		f.addBase(bases, "Codex's model_providers."+name, provider.BaseURL, provider.EnvKey)
	}
}
