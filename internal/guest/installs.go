package guest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

// A manager installs toolchains. A program in its first folder needs all of them.
// Each is the variable that moves a folder, or "", and its usual place in HOME.
type manager [][2]string

const homebrew = "/home/linuxbrew/.linuxbrew"

var managers = []manager{
	{{"VOLTA_HOME", ".volta"}},
	{{"PNPM_HOME", ".local/share/pnpm"}},
	{{"PYENV_ROOT", ".pyenv"}},
	{{"UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"}},
	{{"RBENV_ROOT", ".rbenv"}},
	{{"", ".sdkman/candidates"}},
	{{"ASDF_DATA_DIR", ".asdf"}, {"", ".tool-versions"}},
	{{"MISE_DATA_DIR", ".local/share/mise"}, {"", ".tool-versions"}},
	{{"", ".local/share/claude"}},
	{{"", ".claude/local"}},
	{{"", homebrew + "/Cellar"}, {"", homebrew + "/opt"}, {"", homebrew + "/etc"}},
}

func (m manager) folders(h Host) []string {
	var folders []string
	for _, place := range m {
		if filepath.IsAbs(place[1]) {
			folders = append(folders, place[1])
		} else {
			folders = append(folders, h.Dir(place[0], place[1]))
		}
	}
	return folders
}

// prefixMarks are files that show a folder to be one installation and nothing
// else: of conda, a virtual environment, Go, a JDK, Codex.
var prefixMarks = []string{"conda-meta", "pyvenv.cfg", "pkg/tool", "lib/modules", "codex-package.json"}

// prefixParts are what programs in PREFIX/bin use, where PREFIX may hold other things too.
var prefixParts = []string{"bin", "lib", "lib64", "libexec", "include", "share"}

var modulesTree = lazy.Regexp(`^.*?/node_modules(/|$)`)

// installation returns what the programs in the folder dir need, dir included.
func installation(home, dir string) []string {
	if tree := modulesTree().FindString(dir); tree != "" {
		return []string{filepath.Clean(tree)}
	}
	prefix := filepath.Dir(dir)
	if !isBin(dir) || prefix == home {
		return []string{dir}
	}
	if slices.ContainsFunc(prefixMarks, func(mark string) bool { return exists(filepath.Join(prefix, mark)) }) {
		return []string{prefix, dir} // dir too, in case the whole is refused
	}
	var parts []string
	for _, part := range prefixParts {
		parts = append(parts, filepath.Join(prefix, part))
	}
	return append(parts, dir)
}

func isBin(dir string) bool { return strings.HasSuffix(filepath.Base(dir), "bin") }

// interpreter returns the absolute path after a script's "#!", or "".
func interpreter(script string) string {
	file, err := os.OpenFile(script, host.ReadFlags, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 256)
	n, _ := file.Read(start)
	if match := shebang().FindSubmatch(start[:n]); match != nil {
		return filepath.Clean(string(match[1]))
	}
	return ""
}

var shebang = lazy.Regexp(`^#! *(/\S+)`)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
