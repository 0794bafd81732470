package discover

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
	"drawbar/internal/service/registry"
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

// askVariables reads the variables that name a registry. They reach the sandbox, and outrank every file.
func askVariables(h Host) []registry.Place {
	var indexes []string
	for _, name := range []string{"PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL"} {
		for index := range strings.FieldsSeq(h.Getenv(name)) {
			indexes = append(indexes, indexName().ReplaceAllString(index, ""))
		}
	}
	return append(pythonIndexes(indexes...), registriesAt("npm", cmp.Or(h.Getenv("npm_config_registry"), h.Getenv("NPM_CONFIG_REGISTRY")),
		h.Getenv("YARN_REGISTRY"), h.Getenv("YARN_NPM_REGISTRY_SERVER"), h.Getenv("COREPACK_NPM_REGISTRY"))...)
}

var npmrcRegistry = lazy.Regexp(`(?m)^(?:@[\w.-]+:)?registry *= *(https?://[^\s$#;"']+)\s*$`)

// readNPMRC finds the registries that the user's own file plainly names, which saves an install the wait for npm's answer.
func readNPMRC(h Host) []registry.Place {
	path := h.Dir("", ".npmrc")
	if h.InProject(path) || cmp.Or(h.Getenv("npm_config_userconfig"), h.Getenv("NPM_CONFIG_USERCONFIG")) != "" {
		return nil
	}
	text, _ := host.ReadText(path) // npm reports a bad file itself
	settings := map[string]string{}
	for _, match := range npmrcRegistry().FindAllStringSubmatch(string(text), -1) {
		key, _, _ := strings.Cut(match[0], "=")
		settings[strings.TrimSpace(key)] = match[1]
	}
	return npmRegistries(settings)
}

var quietNPM = []string{"npm_config_update_notifier=false", "npm_config_logs_dir=" + os.DevNull}

func askNPM(h Host) []registry.Place {
	return npmRegistries(askJSON(h, quietNPM, "npm", "config", "list", "--json"))
}

func npmRegistries(settings map[string]string) (places []registry.Place) {
	for key, address := range settings {
		if scoped := strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry"); key != "registry" && !scoped {
			continue
		}
		for _, place := range registriesAt("npm", address) {
			place.Serves = func(name string) bool {
				scope, _, _ := strings.Cut(name, "/")
				return cmp.Or(settings[scope+":registry"], settings["registry"]) == address
			}
			places = append(places, place)
		}
	}
	return places
}

func askGo(h Host) []registry.Place {
	env := askJSON(h, []string{"GOTOOLCHAIN=local"}, "go", "env", "-json", "GOPROXY", "GOSUMDB", "GONOPROXY")
	addresses := strings.FieldsFunc(env["GOPROXY"], func(r rune) bool { return r == ',' || r == '|' })
	// GOSUMDB is "name", "name+key" or "name+key url".
	if fields := strings.Fields(env["GOSUMDB"]); len(fields) > 1 {
		addresses = append(addresses, fields[1])
	} else if len(fields) == 1 {
		name, _, _ := strings.Cut(fields[0], "+")
		addresses = append(addresses, name)
	}
	for i, address := range addresses {
		if address = strings.TrimSpace(address); strings.Contains(address, ".") && !strings.Contains(address, ":/") {
			addresses[i] = "https://" + address // as the go command assumes
		}
	}
	places := registriesAt("go", addresses...)
	for i := range places {
		places[i].Serves = func(name string) bool { return !module.MatchPrefixPatterns(env["GONOPROXY"], name) }
	}
	return places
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
	pipDefault  = lazy.Regexp(`(?s)--index-url <url>.*?\(default\s+(\S+?)\)`)
	pipSetting  = lazy.Regexp(`(?m)^(?:global|install|download|:env:)\.(?:extra-)?index-url=['"](.*)['"]\r?$`)
	simpleIndex = lazy.Regexp(`/\+?simple$`)
	indexName   = lazy.Regexp(`^[\w.-]+=`)
)

func pip(h Host, env []string, args ...string) string {
	output, _ := h.Run(append(env, "COLUMNS=1000", "NO_COLOR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"),
		"python3", append([]string{"-I", "-S", "-c", runPip}, args...)...)
	return string(output)
}

func askPip(h Host) []registry.Place {
	// Only its help says which index pip uses when none is set.
	var help string
	var asking sync.WaitGroup
	asking.Go(func() { help = pip(h, nil, "install", "--help") })
	settings := pip(h, nil, "config", "list")
	asking.Wait()

	var registries []registry.Place
	for _, match := range append(pipDefault().FindAllStringSubmatch(help, 1), pipSetting().FindAllStringSubmatch(settings, -1)...) {
		registries = append(registries, pythonIndexes(strings.Fields(strings.ReplaceAll(match[1], `\n`, " "))...)...)
	}
	return registries
}

func pythonIndexes(urls ...string) []registry.Place {
	registries := registriesAt("pypi", urls...)
	for i := range registries { // mirrors keep their files beside the index
		registries[i].Beside = simpleIndex().MatchString(registries[i].Root)
	}
	return registries
}
