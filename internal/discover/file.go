package discover

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

// load reads a file that says where credentials go, unless an agent could have written it.
func (f *Found) load(h Host, path string, decode func([]byte, any) error, value any) bool {
	return f.loadLogins(h, path, decode, value, "")
}

// loadLogins is load for a file that a log-in writes. again says how to log in.
func (f *Found) loadLogins(h Host, path string, decode func([]byte, any) error, value any, again string) bool {
	if _, err := os.Stat(path); host.Missing(err) {
		return false
	}
	if h.InProject(path) {
		f.problem("%q is ignored: it is in the project, or elsewhere where the agent could change it", path)
		return false
	}
	err := host.Load(path, decode, value)
	if err != nil && again != "" {
		f.problem("%v; mend it, or %s", err, again)
	} else if err != nil {
		f.problem("%v", err)
	}
	return err == nil
}

// configDir returns the folder that variable names, or else name in the user's config folder.
func configDir(h Host, variable, name string) string {
	if dir := h.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(h.Dir("XDG_CONFIG_HOME", ".config"), name)
}

var yamlLine = lazy.Regexp(`line \d+`)

func decodeYAML(data []byte, value any) error {
	err := yaml.Unmarshal(data, value)
	if err == nil {
		return nil
	}
	// The library's own message may quote a token.
	if line := yamlLine().FindString(err.Error()); line != "" {
		return fmt.Errorf("not the YAML that was expected at %s", line)
	}
	return errors.New("not the YAML that was expected")
}

// encodeYAML is for values that hold only strings.
func encodeYAML(value any) []byte {
	data, err := yaml.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
