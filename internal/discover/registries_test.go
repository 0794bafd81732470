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
)

func dirOf(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Dir(path)
}

func checkReads(t *testing.T, h Host, cases map[string]bool) {
	t.Helper()
	registries := NewRegistries(h)
	for line, want := range cases {
		method, url, _ := strings.Cut(line, " ")
		if got := registries.Reads(t.Context(), flowtest.Request(t, method, url, nil)); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func TestGoNamesItsProxiesAndChecksumDatabase(t *testing.T) {
	checkReads(t, newHost(t, map[string]string{
		"goenv":                     "GOPROXY=https://me:pw@one.example/go|two.example,direct\nGOSUMDB=sums.example+abc\n",
		".config/go/telemetry/mode": "off", // or go leaves a process writing there
	}, "GOENV=~/goenv", "PATH="+dirOf(t, "go")), map[string]bool{
		"GET https://one.example/go/a.example/b/@v/list":             true,
		"HEAD https://two.example/a.example/b/@v/v1.zip":             true,
		"GET https://sums.example/lookup/a":                          true,
		"GET https://one.example/admin":                              false,
		"GET https://one.example/go/../admin":                        false,
		"GET http://two.example/a":                                   false,
		"PUT https://two.example/a":                                  false,
		"POST https://two.example/-/npm/v1/security/advisories/bulk": false,
	})
}

func TestCargoNamesItsIndexesAndDownloads(t *testing.T) {
	checkReads(t, newHost(t, map[string]string{
		".cargo/config.toml": "[source.mirror]\nregistry = 'sparse+https://mirror.example/index/'\n[registries.git]\nindex = 'https://git.example/index'",
		".cargo/registry/index/default-index.example-1949cf8c/config.json": `{"dl": "https://files.example/crates/{crate}/{version}"}`,
	}, "CARGO_REGISTRIES_CORP_INDEX=sparse+https://corp.example/"), map[string]bool{
		"GET https://mirror.example/index/se/rd/serde": true,
		"GET https://corp.example/config.json":         true,
		"GET https://default-index.example/3/s/syn":    true,
		"GET https://files.example/crates/syn/2.0.0":   true,
		"GET https://default-index.example/api/tokens": false,
		"GET https://files.example/other":              false,
		"GET https://git.example/index/info/refs":      false,
	})
}

func TestToolsAreAskedOnceAndOnlyWhenNeeded(t *testing.T) {
	h := newHost(t, map[string]string{"bin/npm": "#!/bin/sh\necho asked >> ~/log\necho '{\"registry\": \"https://npm.example/\"}'"}, "PATH=~/bin")
	registries := NewRegistries(h)
	asked := func() string {
		log, _ := os.ReadFile(filepath.Join(h.Home, "log"))
		return string(log)
	}
	for _, r := range [][]string{{"PUT", ""}, {"GET", "a body"}, {"GET", "", "Connection", "upgrade", "Upgrade", "websocket"}} {
		if registries.Reads(t.Context(), flowtest.Request(t, r[0], "https://npm.example/a", []byte(r[1]), r[2:]...)) || asked() != "" {
			t.Errorf("%q is a read, or asked a tool", r)
		}
	}
	read := flowtest.Request(t, "GET", "https://npm.example/a", nil)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	registries.Reads(gone, read) // a client that hangs up spoils nothing for the next
	if !registries.Reads(t.Context(), read) || asked() != "asked\n" {
		t.Errorf("not a read, or asked %q", asked())
	}
}

func TestVariablesNameTheRegistriesOfUVAndYarn(t *testing.T) {
	checkReads(t, newHost(t, nil, "UV_INDEX=corp=https://one.example/py/simple https://two.example/simple", "YARN_REGISTRY=https://yarn.example/js"), map[string]bool{
		"GET https://one.example/py/files/a.whl": true,
		"GET https://two.example/simple/a/":      true,
		"GET https://yarn.example/js/a":          true,
		"GET https://one.example/admin":          false,
		"PUT https://yarn.example/js/a":          false,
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
