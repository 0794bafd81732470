package discover

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"drawbar/internal/discover/host"
)

// askJSON returns the top-level strings of a tool's answer, or none if it gave none.
func askJSON(h Host, env []string, name string, args ...string) map[string]string {
	output, _ := h.Run(env, name, args...)
	var values map[string]any
	_ = json.Unmarshal(output, &values)
	texts := map[string]string{}
	for key, value := range values {
		texts[key], _ = value.(string)
	}
	return texts
}

// askVariables reads the variables of uv, Yarn and Corepack, which reach the sandbox.
func askVariables(h Host) []registry {
	var indexes []string
	for _, name := range []string{"UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"} {
		for index := range strings.FieldsSeq(h.Getenv(name)) {
			indexes = append(indexes, indexName.ReplaceAllString(index, ""))
		}
	}
	return append(pythonIndexes(indexes...),
		registriesAt(h.Getenv("YARN_REGISTRY"), h.Getenv("YARN_NPM_REGISTRY_SERVER"), h.Getenv("COREPACK_NPM_REGISTRY"))...)
}

func askNPM(h Host) []registry {
	var registries []registry
	quiet := []string{"npm_config_update_notifier=false", "npm_config_logs_dir=" + os.DevNull}
	for key, value := range askJSON(h, quiet, "npm", "config", "list", "--json") {
		if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			registries = append(registries, registriesAt(value)...)
		}
	}
	for i := range registries {
		registries[i].audits = true
	}
	return registries
}

func askGo(h Host) []registry {
	env := askJSON(h, []string{"GOTOOLCHAIN=local"}, "go", "env", "-json", "GOPROXY", "GOSUMDB")
	places := strings.FieldsFunc(env["GOPROXY"], func(r rune) bool { return r == ',' || r == '|' })
	// GOSUMDB is "name", "name+key" or "name+key url".
	if fields := strings.Fields(env["GOSUMDB"]); len(fields) > 1 {
		places = append(places, fields[1])
	} else if len(fields) == 1 {
		name, _, _ := strings.Cut(fields[0], "+")
		places = append(places, name)
	}
	for i, place := range places {
		if place = strings.TrimSpace(place); strings.Contains(place, ".") && !strings.Contains(place, ":/") {
			places[i] = "https://" + place // as the go command assumes
		}
	}
	return registriesAt(places...)
}

// runPip starts pip without Python's usual start-up, which reads .pth files. After
// `pip install -e .` those lead into the project, and its sitecustomize.py would run on the host.
// A Python without pip, such as Debian's, still has the wheel that it gives to virtual environments.
const runPip = `import glob, os, runpy, site, sys, sysconfig
sys.path += [site.getusersitepackages(), *site.getsitepackages()]
for wheels in sysconfig.get_config_var("WHEEL_PKG_DIR"), os.path.dirname(os.__file__) + "/ensurepip/_bundled":
    sys.path += glob.glob(glob.escape(wheels) + "/pip-*.whl") if wheels else []
runpy.run_module("pip", run_name="__main__", alter_sys=True)`

var (
	pipDefault  = regexp.MustCompile(`(?s)--index-url <url>.*?\(default\s+(\S+?)\)`)
	pipSetting  = regexp.MustCompile(`(?m)^(?:global|install|download|:env:)\.(?:extra-)?index-url=['"](.*)['"]\r?$`)
	simpleIndex = regexp.MustCompile(`/\+?simple$`)
	indexName   = regexp.MustCompile(`^[\w.-]+=`)
)

func askPip(h Host) []registry {
	pip := func(args ...string) string {
		output, _ := h.Run([]string{"COLUMNS=1000", "NO_COLOR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"},
			"python3", append([]string{"-I", "-S", "-c", runPip}, args...)...)
		return string(output)
	}
	// Only its help says which index pip uses when none is set.
	var help string
	var asking sync.WaitGroup
	asking.Go(func() { help = pip("install", "--help") })
	settings := pip("config", "list")
	asking.Wait()

	var registries []registry
	for _, match := range append(pipDefault.FindAllStringSubmatch(help, 1), pipSetting.FindAllStringSubmatch(settings, -1)...) {
		registries = append(registries, pythonIndexes(strings.Fields(strings.ReplaceAll(match[1], `\n`, " "))...)...)
	}
	return registries
}

func pythonIndexes(urls ...string) []registry {
	registries := registriesAt(urls...)
	for i := range registries { // mirrors keep their files beside the index
		registries[i].path = simpleIndex.ReplaceAllString(registries[i].path, "")
	}
	return registries
}

// cargoIndex matches the files of a sparse index.
var cargoIndex = regexp.MustCompile(`^/(config\.json|([12]|3/[\w-]|[\w-]{2}/[\w-]{2})/[\w-]+)$`)

// askCargo reads cargo's files, since no stable cargo command prints its settings.
func askCargo(h Host) []registry {
	home := h.Dir("CARGO_HOME", ".cargo")
	if h.InProject(home) {
		return nil
	}
	var config struct {
		Source     map[string]struct{ Registry string }
		Registries map[string]struct{ Index string }
	}
	var urls []string
	for _, name := range []string{"config.toml", "config"} {
		_ = host.Load(filepath.Join(home, name), host.DecodeTOML, &config) // cargo reports a bad file itself
	}
	for _, source := range config.Source {
		urls = append(urls, source.Registry)
	}
	for _, registry := range config.Registries {
		urls = append(urls, registry.Index)
	}
	for _, variable := range h.Env {
		if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX") {
			urls = append(urls, value)
		}
	}
	registries := cachedCargoIndexes(filepath.Join(home, "registry", "index"))
	for _, text := range urls {
		if sparse, ok := strings.CutPrefix(text, "sparse+"); ok {
			registries = append(registries, registriesAt(sparse)...)
		}
	}
	return registries
}

// cachedCargoIndexes finds the default registry, which no setting names. Cargo keeps each
// index that it has used in a folder "HOST-HASH", whose config.json says where crates come from.
func cachedCargoIndexes(dir string) []registry {
	var registries []registry
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var config struct{ DL string }
		if host.Load(filepath.Join(dir, entry.Name(), "config.json"), host.DecodeJSON, &config) != nil || config.DL == "" {
			continue
		}
		if fixed, _, templated := strings.Cut(config.DL, "{"); templated {
			config.DL = fixed[:strings.LastIndexByte(fixed, '/')+1]
		}
		registries = append(registries, registriesAt(config.DL)...)
		for _, index := range registriesAt("https://" + entry.Name()[:max(0, strings.LastIndexByte(entry.Name(), '-'))]) {
			index.only = cargoIndex
			registries = append(registries, index)
		}
	}
	return registries
}
