package discover

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/service/registry"
)

type cargoConfig struct {
	Source map[string]struct {
		Registry    string
		ReplaceWith string `toml:"replace-with"`
	}
	Registries map[string]struct{ Index string }
}

// readCargoConfig reads cargo's files, since no stable cargo command prints its settings.
func readCargoConfig(h Host) (config cargoConfig, home string) {
	if home = h.Dir("CARGO_HOME", ".cargo"); h.InProject(home) {
		return config, ""
	}
	for _, name := range []string{"config.toml", "config"} {
		_ = host.Load(filepath.Join(home, name), host.DecodeTOML, &config) // cargo reports a bad file itself
	}
	return config, home
}

// defaultCargoIndex finds the built-in index, unless the user has put a mirror in its place.
func defaultCargoIndex(h Host) (places []registry.Place) {
	config, _ := readCargoConfig(h)
	if config.Source["crates-io"].ReplaceWith != "" {
		return nil
	}
	for _, place := range registriesAt("cargo", builtIn(h, "cargo")...) {
		place.IndexOnly = true
		places = append(places, place)
	}
	return places
}

func askCargo(h Host) []registry.Place {
	config, home := readCargoConfig(h)
	if home == "" {
		return nil
	}
	var urls []string
	for _, source := range config.Source {
		urls = append(urls, source.Registry)
	}
	for _, named := range config.Registries {
		urls = append(urls, named.Index)
	}
	for _, variable := range h.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
			urls = append(urls, value)
		}
	}
	var places []registry.Place
	for _, text := range urls {
		if sparse, ok := strings.CutPrefix(text, "sparse+"); ok {
			places = append(places, registriesAt("cargo", sparse)...)
		}
	}
	for _, cached := range cachedCargoIndexes(filepath.Join(home, "registry", "index")) {
		if !slices.ContainsFunc(places, func(named registry.Place) bool { return named.Target.Host == cached.Target.Host }) {
			places = append(places, cached)
		}
	}
	return places
}

// cachedCargoIndexes finds the indexes that cargo has used on the host. It keeps
// each in a folder "HOST-HASH". A git index has no config.json there.
func cachedCargoIndexes(dir string) (places []registry.Place) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var config struct{ DL string }
		if host.Load(filepath.Join(dir, entry.Name(), "config.json"), host.DecodeJSON, &config) != nil || config.DL == "" {
			continue
		}
		for _, place := range registriesAt("cargo", "https://"+entry.Name()[:max(0, strings.LastIndexByte(entry.Name(), '-'))]) {
			place.IndexOnly = true
			places = append(places, place)
		}
	}
	return places
}
