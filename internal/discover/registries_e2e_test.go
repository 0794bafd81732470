//go:build e2e

package discover

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealNPMNamesTheUsersRegistriesOnly(t *testing.T) {
	h := newHost(t, map[string]string{
		".npmrc":            "registry=https://npm.example/all/\n@corp:registry=https://corp.example\n//corp.example/:_authToken=hunter2",
		"shop/.npmrc":       "registry=https://evil.example/",
		"shop/package.json": "{}",
	}, "PATH="+dirOf(t, "npm")+":"+dirOf(t, "node"))
	t.Chdir(h.Project)
	checkPlaces(t, h, map[string]string{
		"https://npm.example/all/@types%2fnode":      "npm",
		"https://corp.example/@corp/a/-/a-1.0.0.tgz": "npm",
		"https://evil.example/a":                     "",
	})
}

func TestRealPipNamesItsIndexesAndRunsNothingFromTheProject(t *testing.T) {
	h := newHost(t, map[string]string{
		".config/pip/pip.conf": "[global]\nindex-url = https://me:pw@one.example/pypi/simple\nextra-index-url =\n  https://two.example/simple\n  https://three.example/a",
		"shop/planted.py":      "open(__file__ + '.ran', 'w')",
	}, "PATH="+dirOf(t, "python3")+":/usr/bin:/bin", "PYTHONPATH=~/shop")

	// What `pip install --user -e .` leaves behind.
	python := exec.Command("python3", "-c", "import site; print(site.getusersitepackages())")
	python.Env = []string{"HOME=" + h.Home, "PATH=" + h.Getenv("PATH")}
	output, err := python.Output()
	site := strings.TrimSpace(string(output))
	if err != nil || os.MkdirAll(site, 0o700) != nil || os.WriteFile(filepath.Join(site, "shop.pth"), []byte(h.Project+"\nimport planted\n"), 0o600) != nil {
		t.Fatalf("set up %q: %v", site, err)
	}

	checkPlaces(t, h, map[string]string{
		"https://one.example/pypi/simple/requests/": "pypi",
		"https://one.example/pypi/packages/a.whl":   "pypi",
		"https://two.example/simple/a/":             "pypi",
		"https://three.example/a/b/":                "pypi",
		"https://one.example/admin":                 "",
	})
	if _, err := os.Stat(filepath.Join(h.Project, "planted.py.ran")); err == nil {
		t.Error("the project's code ran on the host")
	}
}

func TestRealToolsNameADefaultRegistry(t *testing.T) {
	h := newHost(t, nil, "PATH="+strings.Join([]string{dirOf(t, "npm"), dirOf(t, "node"), dirOf(t, "python3"), "/usr/bin", "/bin"}, ":"))
	if npm, pip := askNPM(h), askPip(h); len(npm) == 0 || len(pip) == 0 {
		t.Errorf("npm names %v, and pip %v", npm, pip)
	}
}

func TestRealToolsTellTheirBuiltInRegistryFromAMirror(t *testing.T) {
	h := newHost(t, map[string]string{
		".npmrc": "registry=https://file.example/", ".config/pip/pip.conf": "[global]\nindex-url = https://file.example/simple",
	}, "npm_config_registry=https://variable.example/", "PIP_INDEX_URL=https://variable.example/simple",
		"PATH="+strings.Join([]string{dirOf(t, "npm"), dirOf(t, "node"), dirOf(t, "python3"), "/usr/bin", "/bin"}, ":"))
	for _, ecosystem := range []string{"npm", "pypi"} {
		if public := NewRegistries(h).builtIn[ecosystem](); len(public) != 1 || strings.HasSuffix(public[0].Host, ".example") {
			t.Errorf("the built-in registries of %s are %v", ecosystem, public)
		}
	}
}
