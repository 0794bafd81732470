package guest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

// secretsInHome are where well-known programs keep credentials and history.
var secretsInHome = strings.Fields(`
	.ssh .gnupg .aws .azure .kube .netrc .git-credentials .gitconfig .npmrc .pypirc .password-store .vault-token
	.bash_history .zsh_history .bashrc .zshrc .profile .mozilla .docker/config.json .m2/settings.xml .gradle/gradle.properties
	.cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d .cache/huggingface/token
	.claude.json .claude/.credentials.json .claude/projects .codex/auth.json .codex/sessions .gemini/oauth_creds.json .gemini/tmp
	.config/gh .config/glab-cli .config/doctl .config/containers/auth.json .config/gcloud .config/git .config/drawbar
	.local/state/drawbar .local/share/keyrings .local/share/opencode`)

// secretsByVariable name such a place themselves.
var secretsByVariable = strings.Fields(`DRAWBAR_HOME SSH_AUTH_SOCK NETRC REGISTRY_AUTH_FILE DIGITALOCEAN_CONFIG
	AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE`)

// secretFile matches the names of files that hold credentials wherever they are.
var secretFile = lazy.Regexp(`^(\.env(\.(local|production|development))?|\.envrc|\.netrc|\.npmrc|\.pypirc|\.git-credentials|` +
	`\.?(credentials|secrets?|tokens?|auth)(\.(json|toml|ya?ml|txt))?|id_(rsa|ecdsa|ed25519)|.*\.key)$`)

// secretPlaces are real paths that must stay out of the sandbox.
type secretPlaces []string

func secretPlacesOf(h Host) secretPlaces {
	home := host.Resolve(h.Dir("", ""))
	var places secretPlaces
	for _, name := range secretsInHome {
		place := filepath.Join(home, name)
		// ~/.config may be a link to another disk.
		places = append(places, place, host.Resolve(place), filepath.Join(host.Resolve(filepath.Dir(place)), filepath.Base(place)))
	}
	for variable, names := range map[string]string{
		"XDG_CONFIG_HOME": "gh glab-cli doctl containers/auth.json", "XDG_DATA_HOME": "keyrings", "XDG_STATE_HOME": "drawbar",
		"CLAUDE_CONFIG_DIR": ".credentials.json", "CODEX_HOME": "auth.json", "GEMINI_CLI_HOME": ".gemini/oauth_creds.json",
		"GH_CONFIG_DIR": "hosts.yml", "GLAB_CONFIG_DIR": "config.yml", "DOCKER_CONFIG": "config.json",
	} {
		if dir := h.Getenv(variable); filepath.IsAbs(dir) {
			for name := range strings.FieldsSeq(names) {
				places = append(places, filepath.Join(host.Resolve(dir), name))
			}
		}
	}
	paths := filepath.SplitList(h.Getenv("KUBECONFIG"))
	for _, variable := range secretsByVariable {
		paths = append(paths, h.Getenv(variable))
	}
	for _, path := range paths {
		if filepath.IsAbs(path) {
			places = append(places, host.Resolve(path))
		}
	}
	return slices.Compact(places)
}

// LoginFiles returns the agents' log-in files on the host. A link or a variable may
// have put one where the sandbox could see it, such as in the project.
func LoginFiles(h Host) (files []string) {
	for _, t := range tools {
		dirs := []string{h.Dir("", t.dir)}
		if moved := h.Getenv(t.variable); filepath.IsAbs(moved) {
			dirs = append(dirs, filepath.Join(moved, t.below))
		}
		for _, dir := range dirs {
			for _, file := range t.settings {
				if path := filepath.Join(dir, file.name); file.loginOnly && exists(path) {
					files = append(files, path)
				}
			}
		}
	}
	return files
}

// holds reports whether the real path is, or is in, one of the places.
func (p secretPlaces) holds(path string) bool {
	return slices.ContainsFunc(p, func(place string) bool { return host.Within(path, place) })
}

// within reports whether one of the places is in the real folder dir, or would be once it is made.
func (p secretPlaces) within(dir string) bool {
	return slices.ContainsFunc(p, func(place string) bool { return host.Within(place, dir) })
}

// exposedBy reports whether showing all of path would show a credential.
func (p secretPlaces) exposedBy(path string) bool {
	path = host.Resolve(path)
	if p.holds(path) || p.within(path) {
		return true
	}
	entries, _ := os.ReadDir(path)
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return secretFile().MatchString(entry.Name()) && !entry.IsDir() && !host.IsProgram(filepath.Join(path, entry.Name()))
	})
}
