package discover

import (
	"path/filepath"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/docker"
)

// findContainerRegistries guards the registries that docker, podman or skopeo is logged in to.
func (f *Found) findContainerRegistries(h Host) {
	paths := []string{
		filepath.Join(h.Dir("DOCKER_CONFIG", ".docker"), "config.json"),
		filepath.Join(h.Dir("XDG_CONFIG_HOME", ".config"), "containers", "auth.json"),
		filepath.Join(h.Getenv("XDG_RUNTIME_DIR"), "containers", "auth.json"),
		h.Getenv("REGISTRY_AUTH_FILE"),
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) || h.InProject(path) {
			continue
		}
		text, err := host.ReadText(path)
		if host.Missing(err) {
			continue
		}
		if err == nil {
			var registries []flow.HostPattern
			registries, err = docker.LoggedIn(text)
			for _, registry := range registries {
				f.Endpoints = append(f.Endpoints, policy.Endpoint{Host: registry, Service: "docker"})
			}
		}
		if err != nil {
			f.problem("read the registries in %q: %v", path, err)
		}
	}
}
