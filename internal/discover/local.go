package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
)

var (
	registryVariable = lazy.Regexp(`(?i)^(npm_config|yarn|corepack|pip|uv|cargo_registries)_\w*(registry|index)\w*=|^GO(PROXY|SUMDB)=`)
	// notARegistry matches a comment, or a line that names a proxy.
	notARegistry = lazy.Regexp(`^\s*([#;]|(https?[-_])?proxy\b)`)
	webAddress   = lazy.Regexp(`https?://[^\s"',|/]+`)
)

// findLocalRegistries finds mirrors on loopback. Their ports must be open before the
// command starts, and the tools are too slow to ask by then, so this reads their
// settings loosely. It allows nothing: [Registries] has the last word.
func (f *Found) findLocalRegistries(h Host) {
	for _, target := range mentionedRegistries(h) {
		if pattern := flow.Exactly(target); pattern.Loopback() && !slices.Contains(f.LocalRegistries, pattern) {
			f.LocalRegistries = append(f.LocalRegistries, pattern)
		}
	}
}

func mentionedRegistries(h Host) (targets []flow.Target) {
	lines := slices.DeleteFunc(slices.Clone(h.Env), func(variable string) bool { return !registryVariable().MatchString(variable) })
	config, cargo := h.Dir("XDG_CONFIG_HOME", ".config"), h.Dir("CARGO_HOME", ".cargo")
	for _, path := range []string{
		h.Dir("", ".npmrc"), filepath.Join(config, "go/env"), filepath.Join(cargo, "config.toml"),
		filepath.Join(config, "pip/pip.conf"), h.Dir("", ".pip/pip.conf"), "/etc/pip.conf",
	} {
		if !h.InProject(path) {
			text, _ := host.ReadText(path) // the tool reports a bad file itself
			lines = slices.AppendSeq(lines, strings.Lines(string(text)))
		}
	}
	for _, line := range slices.DeleteFunc(lines, notARegistry().MatchString) {
		for _, r := range registriesAt("", webAddress().FindAllString(line, -1)...) {
			targets = append(targets, r.Target)
		}
	}
	return targets
}
