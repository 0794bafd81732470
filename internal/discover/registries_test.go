package discover

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flowtest"
	"drawbar/internal/service/registry"
)

func dirOf(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(path)
}

// checkPlaces compares the ecosystem of the registry at each address, which is "" where there is none.
func checkPlaces(t *testing.T, h Host, cases map[string]string) *Registries {
	t.Helper()
	registries := NewRegistries(h)
	registries.Ask(t.Context(), "npm", "pypi", "go", "cargo")
	for url, want := range cases {
		r, got := flowtest.Request(t, "GET", url, nil), ""
		for _, place := range registries.Known() {
			if place.Target == r.Target && place.Covers(registry.Tidy(r.URL.Path)) {
				got = place.Ecosystem
			}
		}
		if got != want {
			t.Errorf("%s is %q, want %q", url, got, want)
		}
	}
	return registries
}

func TestGoNamesItsProxiesAndChecksumDatabase(t *testing.T) {
	checkPlaces(t, newHost(t, map[string]string{
		"goenv":                     "GOPROXY=https://me:pw@one.example/go|two.example,direct\nGOSUMDB=sums.example+abc\n",
		".config/go/telemetry/mode": "off", // or go leaves a process writing there
	}, "GOENV=~/goenv", "PATH="+dirOf(t, "go")), map[string]string{
		"https://one.example/go/a.example/b/@v/list": "go",
		"https://two.example/a.example/b/@v/v1.zip":  "go",
		"https://sums.example/lookup/a":              "go",
		"https://one.example/admin":                  "",
		"https://one.example/go/../admin":            "",
		"http://two.example/a":                       "",
	})
}

func TestCargoNamesItsIndexesAndDownloads(t *testing.T) {
	checkPlaces(t, newHost(t, map[string]string{
		".cargo/config.toml": "[source.mirror]\nregistry = 'sparse+https://mirror.example/index/'\n[registries.git]\nindex = 'https://git.example/index'",
		".cargo/registry/index/default-index.example-1949cf8c/config.json": `{"dl": "https://files.example/crates/{crate}/{version}"}`,
	}, "CARGO_REGISTRIES_CORP_INDEX=sparse+https://corp.example/"), map[string]string{
		"https://mirror.example/index/se/rd/serde": "cargo",
		"https://corp.example/config.json":         "cargo",
		"https://default-index.example/3/s/syn":    "cargo",
		"https://files.example/other":              "",
		"https://git.example/index/info/refs":      "",
	})
}

func TestCargosBuiltInIndexIsPublicAndNeedsNoSetting(t *testing.T) {
	files := map[string]string{"bin/cargo": "#!/bin/sh\necho '    search    Search packages in the registry. Default registry is crates.example'"}
	const listing = "https://index.crates.example/3/s/syn"
	registries := checkPlaces(t, newHost(t, files, "PATH=~/bin"), map[string]string{listing: "cargo", "https://crates.example/me": ""})
	if index := flowtest.Request(t, "GET", listing, nil).Target; !registries.Public("cargo", index) || registries.Public("npm", index) {
		t.Error("it is not public for cargo alone")
	}
	files[".cargo/config.toml"] = "[source.crates-io]\nreplace-with = 'corp'\n[source.corp]\nregistry = 'sparse+https://corp.example/'"
	registries = checkPlaces(t, newHost(t, files, "PATH=~/bin"), map[string]string{listing: "", "https://corp.example/3/s/syn": "cargo"})
	if registries.Public("cargo", registries.Known()[0].Target) {
		t.Error("the mirror is public")
	}
}

func TestToolsAreAskedOnceAndOnlyWhenNeeded(t *testing.T) {
	h := newHost(t, map[string]string{"bin/npm": "#!/bin/sh\necho asked >> ~/log\necho '{\"registry\": \"https://npm.example/\"}'"}, "PATH=~/bin")
	registries := NewRegistries(h)
	asked := func() string {
		log, _ := os.ReadFile(filepath.Join(h.Home, "log"))
		return string(log)
	}
	if registries.Ask(t.Context(), "go", "cargo"); len(registries.Known()) > 0 || asked() != "" {
		t.Errorf("asked %q", asked())
	}
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	registries.Ask(gone, "npm") // a client that hangs up spoils nothing for the next
	if registries.Ask(t.Context(), "npm"); len(registries.Known()) != 1 || asked() != "asked\n" {
		t.Errorf("found %v, and asked %q", registries.Known(), asked())
	}
}

func TestTheUsersNPMRCNeedsNoTool(t *testing.T) {
	checkPlaces(t, newHost(t, map[string]string{
		".npmrc":      "\ufeffregistry = https://one.example/npm/ \r\n;registry=https://old.example\r\n@a:registry=https://two.example\r\n@b:registry=https://three.example/${TEAM}",
		"shop/.npmrc": "registry=https://evil.example",
	}, "PATH=~/bin"), map[string]string{
		"https://one.example/npm/a": "npm", "https://two.example/@a/b": "npm",
		"https://old.example/a": "", "https://three.example/a": "", "https://evil.example/a": "",
	})
}

func TestAScopesRegistryInTheUsersNPMRCServesOnlyThatScope(t *testing.T) {
	h := newHost(t, map[string]string{".npmrc": "registry=https://one.example\n@corp:registry=https://corp.example"}, "PATH=~/bin")
	places := NewRegistries(h).Known()
	if len(places) != 2 {
		t.Fatalf("found %v", places)
	}
	for _, place := range places {
		if scoped := place.Target.Host == "corp.example"; place.Serves == nil || place.Serves("@corp/a") != scoped || place.Serves("a") == scoped {
			t.Errorf("%s serves the wrong packages", place.Target)
		}
	}
}

func TestOnlyGosBuiltInProxyIsPublic(t *testing.T) {
	h := newHost(t, map[string]string{".config/go/env": "GOPROXY=https://file.example\n", ".config/go/telemetry/mode": "off"},
		"GOPROXY=https://variable.example", "GOPRIVATE=corp.example", "PATH="+dirOf(t, "go"))
	registries := checkPlaces(t, h, map[string]string{"https://variable.example/a": "go"})
	if place := registries.Known()[0]; registries.Public("go", place.Target) || place.Serves("corp.example/a") || !place.Serves("a.example/b") {
		t.Errorf("%+v is public, or serves the wrong modules", place)
	}
	if public := registries.builtIn["go"](); len(public) != 1 || strings.HasSuffix(public[0].Host, ".example") {
		t.Errorf("the built-in proxies are %v", public)
	}
}

func TestVariablesNameTheRegistriesOfUVAndYarn(t *testing.T) {
	checkPlaces(t, newHost(t, nil, "UV_INDEX=corp=https://one.example/py/simple https://two.example/simple", "YARN_REGISTRY=https://yarn.example/js"), map[string]string{
		"https://one.example/py/files/a.whl": "pypi",
		"https://two.example/simple/a/":      "pypi",
		"https://yarn.example/js/a":          "npm",
		"https://one.example/admin":          "",
	})
}

func TestMirrorsOnLoopbackAreFoundWithoutRunningATool(t *testing.T) {
	f := Find(newHost(t, map[string]string{
		".npmrc":               "\ufeffregistry=http://me:pw@localhost:4873/\r\n;registry=http://localhost:1\r\nhttps-proxy=http://localhost:2\r\n@a:registry=https://far.example:3",
		".config/pip/pip.conf": "[global]\nextra-index-url =\n  http://127.0.0.1:3141/root/+simple/",
		"shop/.npmrc":          "registry=http://localhost:4",
	}, "GOPROXY=http://[::1]:3000,direct", "OTHER_URL=http://localhost:5"), nil)
	var ports []uint16
	for _, pattern := range f.LocalRegistries {
		ports = append(ports, pattern.Port)
	}
	if slices.Sort(ports); !slices.Equal(ports, []uint16{3000, 3141, 4873}) {
		t.Errorf("found %v", f.LocalRegistries)
	}
}
