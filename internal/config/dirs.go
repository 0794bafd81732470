package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Dirs is where Drawbar keeps its files. The paths are absolute, and may not exist yet.
type Dirs struct {
	Config string
	State  string
}

// File returns the path of the default settings file.
func (d Dirs) File() string { return filepath.Join(d.Config, "config.toml") }

// FindDirs returns DRAWBAR_HOME for both folders if it is set, and otherwise
// follows the XDG Base Directory Specification.
func FindDirs(getenv func(string) string) (Dirs, error) {
	if dir := getenv("DRAWBAR_HOME"); dir != "" {
		// An env file or a unit file leaves "~" as it is.
		dir, err := expandHome(dir, getenv("HOME"))
		if err == nil {
			dir, err = filepath.Abs(dir)
		}
		if err != nil {
			return Dirs{}, fmt.Errorf("read DRAWBAR_HOME: %w", err)
		}
		return Dirs{Config: dir, State: dir}, nil
	}
	dirs := Dirs{
		Config: xdgDir(getenv("XDG_CONFIG_HOME"), getenv("HOME"), ".config"),
		State:  xdgDir(getenv("XDG_STATE_HOME"), getenv("HOME"), ".local/state"),
	}
	if !filepath.IsAbs(dirs.Config) || !filepath.IsAbs(dirs.State) {
		return Dirs{}, errors.New("find Drawbar's folders: HOME is not set to an absolute path\nhint: set HOME or DRAWBAR_HOME")
	}
	return dirs, nil
}

// xdgDir ignores a relative base, as the specification asks: it would lie in the project.
func xdgDir(base, home, usual string) string {
	if !filepath.IsAbs(base) {
		base = filepath.Join(home, usual)
	}
	return filepath.Join(base, "drawbar")
}

func expandHome(path, home string) (string, error) {
	rest, ok := strings.CutPrefix(path, "~")
	switch {
	case !ok:
		return path, nil
	case rest != "" && !os.IsPathSeparator(rest[0]):
		return "", fmt.Errorf("%q cannot be expanded: \"~\" stands only for your own home, as in \"~/src\"", path)
	case !filepath.IsAbs(home):
		return "", fmt.Errorf("%q cannot be expanded: HOME is not set to an absolute path", path)
	}
	return filepath.Join(home, rest), nil
}
