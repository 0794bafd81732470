package gate_test

import (
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"drawbar/internal/advisory"
	"drawbar/internal/depends"
	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/service/cargo"
	"drawbar/internal/service/gomod"
	"drawbar/internal/service/npm"
	"drawbar/internal/service/pypi"
	format "drawbar/internal/service/registry"
	"drawbar/internal/supply"
)

const (
	mirror  = "https://mirror.example"
	tooNew  = "was published 3 hours ago, and the minimum age is 48 hours"
	blocked = "Drawbar Supply Chain blocked this request: "
)

// A shop is a rig whose user's tools name four registries on one host. In each, every
// package has an old version 1.0.0 and a young 1.1.0. The pages, by path or by host and path, replace what it would serve.
type shop struct {
	*rig
	project string
	pages   map[string]string
	builtIn bool
	extra   []format.Place
}

// shopTools takes the mirror for the tools' built-in registry if builtIn is set.
type shopTools struct{ shop *shop }

func (t shopTools) Known() []format.Place {
	places := slices.Clone(t.shop.extra)
	for ecosystem, root := range map[string]string{"npm": "/npm", "pypi": "/py/simple", "go": "/go", "cargo": "/cargo"} {
		places = append(places, format.Place{Ecosystem: ecosystem, Target: flow.Target{Host: "mirror.example", Port: 443, TLS: true}, Root: root, Beside: ecosystem == "pypi"})
	}
	return places
}

func (shopTools) Ask(context.Context, ...string) {}
func (shopTools) Mentions(flow.Target) bool      { return false }

func (t shopTools) Public(_ string, at flow.Target) bool {
	return t.shop.builtIn && at.Host == "mirror.example"
}

func dated(text string) string {
	return strings.NewReplacer("OLD", "2020-01-01T00:00:00Z", "NEW", time.Now().Add(-190*time.Minute).Format(time.RFC3339)).Replace(text)
}

func newShop(t *testing.T, files, pages map[string]string, adjust func(*setup)) *shop {
	t.Helper()
	s := &shop{project: t.TempDir(), pages: pages}
	s.save(t, files)
	project := depends.Open(s.project)
	project.AtStart()
	s.rig = newRig(t, func(o *setup) {
		formats := []format.Format{gomod.Format{}, cargo.Format{}, pypi.Format{}, npm.Format{}}
		o.Options.Supply = supply.New(supply.Options{Formats: formats, Tools: shopTools{s}, Project: project, Now: time.Now, SpoolDir: o.SpoolDir})
		o.Rules.Supply = policy.SupplyRules{MinAge: 48 * time.Hour, AskFrom: int(advisory.High)}
		if adjust != nil {
			adjust(o)
		}
	}, s.serve)
	return s
}

func (s *shop) save(t *testing.T, files map[string]string) {
	t.Helper()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(s.project, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *shop) serve(w http.ResponseWriter, r *http.Request) {
	path := r.URL.Path
	page, ok := s.pages[r.Host+path]
	if !ok {
		page, ok = s.pages[path]
	}
	if !ok {
		page = stock(path)
	}
	switch location, moved := strings.CutPrefix(page, "-> "); {
	case path == "/v1/messages":
		modelSays(w, `{"type":"text","text":"ok"}`)
	case page == "", strings.Contains(path, "@private/") && r.Header.Get("Authorization") == "":
		http.NotFound(w, r)
	case moved:
		http.Redirect(w, r, location, http.StatusFound)
	case r.Header.Get("Accept-Encoding") == "gzip":
		w.Header().Set("Content-Encoding", "gzip")
		packed := gzip.NewWriter(w)
		_, _ = io.WriteString(packed, dated(page))
		_ = packed.Close()
	default:
		w.Header().Set("Etag", `"tag"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(dated(page)))
	}
}

func stock(path string) string {
	name := filepath.Base(path)
	switch {
	case slices.Contains([]string{".tgz", ".whl", ".zip", ".crate", ".mod", ".metadata"}, filepath.Ext(path)):
		return "archive"
	case strings.HasPrefix(path, "/npm/"):
		return `{"dist-tags":{"latest":"1.1.0"},"versions":{"1.0.0":{},"1.1.0":{}},"time":{"1.0.0":"OLD","1.1.0":"NEW"}}`
	case strings.HasPrefix(path, "/py/simple/"):
		const file = `{"filename":"%[1]s-%[2]s-py3-none-any.whl","url":"https://files.example/p/%[1]s-%[2]s-py3-none-any.whl#sha256=0","upload-time":"%[3]s"}`
		return `{"files":[` + fmt.Sprintf(file, name, "1.0.0", "OLD") + "," + fmt.Sprintf(file, name, "1.1.0", "NEW") + `]}`
	case name == "list":
		return "v1.0.0\nv1.1.0\n"
	case name == "v1.0.0.info":
		return `{"Version":"v1.0.0","Time":"OLD"}`
	case name == "v1.1.0.info", name == "@latest", name == "main.info":
		return `{"Version":"v1.1.0","Time":"NEW"}`
	case name == "config.json":
		return `{"dl":"https://crates.example/{crate}/{version}.crate","api":"https://api.example"}`
	case strings.HasPrefix(path, "/cargo/"):
		return `{"name":"Aa","vers":"1.0.0","pubtime":"OLD"}` + "\n" + `{"name":"Aa","vers":"1.1.0","pubtime":"NEW"}`
	}
	return ""
}

func (s *shop) get(rawURL string, headers ...string) result {
	s.Helper()
	return s.do(http.MethodGet, rawURL, "", headers...)
}

// asked counts the requests that reached a server with part in their host and path.
func (s *shop) asked(part string) (count int) {
	for _, r := range s.got() {
		if strings.Contains(r.Host+r.URL.Path, part) {
			count++
		}
	}
	return count
}

func tarball(name, version string) string {
	return mirror + "/npm/" + name + "/-/" + filepath.Base(name) + "-" + version + ".tgz"
}

// lockfile pins each "NAME@VERSION".
func lockfile(pins ...string) map[string]string {
	var entries []string
	for _, pin := range pins {
		at := strings.LastIndexByte(pin, '@')
		address := tarball(pin[:at], pin[at+1:])
		if strings.Contains(pin, "elsewhere") {
			address = strings.Replace(address, "mirror", "corp", 1)
		}
		entries = append(entries, fmt.Sprintf(`"node_modules/%s":{"version":%q,"resolved":%q}`, pin[:at], pin[at+1:], address))
	}
	return map[string]string{"package-lock.json": `{"lockfileVersion":3,"packages":{` + strings.Join(entries, ",") + `}}`}
}

// An advisor knows advisories by package name, and notes what it is asked.
type advisor struct {
	known map[string][]advisory.Advisory
	err   error
	names sync.Map
}

func (a *advisor) CheckAll(_ context.Context, packages []advisory.Package) (found [][]advisory.Advisory, _ error) {
	for _, p := range packages {
		a.names.Store(p.Name, true)
		found = append(found, a.known[p.Name])
	}
	return found, a.err
}

func (a *advisor) heardOf(name string) bool {
	_, sent := a.names.Load(name)
	return sent
}

func (a *advisor) atMirror(o *setup) {
	o.Settings.Supply = supply.Settings{Advisor: a, Public: flow.Hosts{{Host: "mirror.example"}}, Private: policy.Packages{"@corp/*"}}
}
