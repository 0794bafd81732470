package guest

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
)

// installFolder, in the private HOME, takes the programs that the agent installs.
const installFolder = ".local/drawbar"

// addInstallFolder redirects global installs, whose usual folders are the host's and read-only.
func addInstallFolder(env map[string]string) {
	home, path := env["HOME"], env["PATH"]
	if !filepath.IsAbs(home) || path == "" || strings.Contains(home, ":") {
		return
	}
	prefix := filepath.Join(home, installFolder)
	bin := filepath.Join(prefix, "bin")
	places := map[string]string{"npm_config_prefix": prefix, "CARGO_INSTALL_ROOT": prefix, "PIPX_BIN_DIR": bin, "UV_TOOL_BIN_DIR": bin}
	// Otherwise Go's own folder is writable, and where scripts expect its programs.
	if slices.Contains(filepath.SplitList(path), filepath.Join(home, "go/bin")) {
		places["GOBIN"] = bin
	}
	// npm looks for its global settings below the prefix.
	for _, dir := range filepath.SplitList(path) {
		if node := filepath.Join(dir, "node"); filepath.IsAbs(node) && host.IsProgram(node) {
			if settings := filepath.Join(host.Resolve(node), "../../etc/npmrc"); exists(settings) {
				places["npm_config_globalconfig"] = settings
			}
			break
		}
	}
	for name, place := range places {
		env[name] = cmp.Or(env[name], place)
	}
	env["PATH"] = path + ":" + bin
}
