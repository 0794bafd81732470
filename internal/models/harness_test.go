package models

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/discover/host"
)

const guard Name = "acme/guard"

const (
	weightsPath = "onnx/model.onnx"
	archivePath = "/npm/onnxruntime-node/-/onnxruntime-node-1.30.0.tgz"
)

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func want(t *testing.T, got any, expected string) {
	t.Helper()
	if text := fmt.Sprint(got); text != expected {
		t.Errorf("got  %s\nwant %s", text, expected)
	}
}

func wantFile(t *testing.T, path, content string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != content {
		t.Errorf("%s has %d bytes that are not the %d expected: %v", path, len(got), len(content), err)
	}
}

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

func hash(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

// A world is a state folder, and one server that is both a hub and an npm registry.
type world struct {
	t        testing.TB
	state    string
	server   *httptest.Server
	host     host.Host
	library  string
	archive  string
	embedded fstest.MapFS
	binary   string

	mu       sync.Mutex
	commits  map[string]map[string]string
	main     string
	requests []string // "path range"
	// intercept, if set, reports whether it has answered in the server's place.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, state: t.TempDir(), library: noise(1, 50_000), binary: "first", commits: map[string]map[string]string{}}
	w.embedded = fstest.MapFS{weightsFile: {Data: []byte("weights")}, tokenizerFile: {Data: []byte("{}")}, configFile: {Data: []byte("{ }")}}
	w.commit(map[string]string{
		weightsPath: noise(2, 100_000), "onnx/model_quantized.onnx": "small", configFile: "{}", tokenizerFile: "{ }",
		"drawbar-injection.json": "{  }", "pytorch_model.bin": "pickle", "modeling.py": "code",
	})
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	members := tar.NewWriter(zipped)
	for _, member := range [][2]string{{"package/script/install.js", "code"}, {"package/bin/lib.so", w.library}} {
		must(t, members.WriteHeader(&tar.Header{Name: member[0], Size: int64(len(member[1]))}))
		_, err := members.Write([]byte(member[1]))
		must(t, err)
	}
	must(t, members.Close(), zipped.Close())
	w.archive = archive.String()

	w.server = httptest.NewServer(w)
	t.Cleanup(w.server.Close)
	bin := t.TempDir()
	w.host = host.Host{Home: t.TempDir(), Env: []string{"PATH=" + bin, "HF_ENDPOINT=" + w.server.URL + "/", "REGISTRY=" + w.server.URL + "/npm/"}}
	must(t, os.WriteFile(filepath.Join(bin, "npm"), []byte("#!/bin/sh\n"+`echo "{\"registry\": \"$REGISTRY\"}"`), 0o700))
	return w
}

// store returns a new one each time, as each process would have.
func (w *world) store() *Store {
	s := Open(w.state, w.host)
	s.builtin, s.binary = w.embedded, w.binary
	s.release.version = "1.30.0-test"
	s.release.archive.Size, s.release.archive.SHA256 = int64(len(w.archive)), hash(w.archive)
	s.release.library = file{Name: "lib.so", From: "package/bin/lib.so", Size: int64(len(w.library)), SHA256: hash(w.library)}
	return s
}

func (w *world) options() Options { return Options{Client: w.server.Client()} }

func (w *world) pull(names ...Name) error {
	return w.store().Pull(w.t.Context(), w.options(), names, nil)
}

func (w *world) resolve(model config.Model) Plan {
	w.t.Helper()
	plan, err := w.store().Resolve(config.Detect{Model: model})
	must(w.t, err)
	return plan
}

func (w *world) statuses() string {
	entries, err := w.store().List(config.Detect{})
	must(w.t, err)
	var lines []string
	for _, e := range entries {
		lines = append(lines, e.Name+" "+string(e.Status))
	}
	return strings.Join(lines, ", ")
}

// commit moves the main branch to a new commit that has files.
func (w *world) commit(files map[string]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.main = fmt.Sprintf("%040d", len(w.commits)+1)
	w.commits[w.main] = files
}

func (w *world) weights() string { return w.commits[fmt.Sprintf("%040d", 1)][weightsPath] }

// on answers the requests for a path that ends in suffix; nil ends that.
func (w *world) on(suffix string, answer http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.intercept = func(rw http.ResponseWriter, r *http.Request) bool {
		if answer == nil || !strings.HasSuffix(r.URL.Path, suffix) {
			return false
		}
		answer(rw, r)
		return true
	}
}

// ranges lists the Range header of each request for a path that ends in suffix.
func (w *world) ranges(suffix string) (ranges []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, request := range w.requests {
		if path, asked, _ := strings.Cut(request, " "); strings.HasSuffix(path, suffix) {
			ranges = append(ranges, asked)
		}
	}
	return ranges
}

func serve(rw http.ResponseWriter, r *http.Request, content string) {
	http.ServeContent(rw, r, "", time.Time{}, strings.NewReader(content))
}

// sendHalf starts a whole reply, and leaves it to the caller how that ends.
func sendHalf(rw http.ResponseWriter, content string) {
	rw.Header().Set("Content-Length", fmt.Sprint(len(content)))
	fmt.Fprint(rw, content[:len(content)/2])
	_ = http.NewResponseController(rw).Flush()
}

func (w *world) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	w.requests = append(w.requests, r.URL.Path+" "+r.Header.Get("Range"))
	intercept, commits, main := w.intercept, maps.Clone(w.commits), w.main
	w.mu.Unlock()
	if intercept != nil && intercept(rw, r) {
		return
	}
	routes := http.NewServeMux()
	routes.HandleFunc(archivePath, func(rw http.ResponseWriter, r *http.Request) { serve(rw, r, w.archive) })
	routes.HandleFunc("/api/models/acme/guard/revision/{revision}", func(rw http.ResponseWriter, r *http.Request) {
		if commit := map[string]string{"main": main, "refs/pr/1": fmt.Sprintf("%040d", 1)}[r.PathValue("revision")]; commit != "" {
			fmt.Fprintf(rw, `{"sha": %q}`, commit)
			return
		}
		http.NotFound(rw, r)
	})
	routes.HandleFunc("/api/models/acme/guard/tree/{commit}", func(rw http.ResponseWriter, r *http.Request) {
		files := commits[r.PathValue("commit")]
		paths := slices.Sorted(maps.Keys(files))
		if r.FormValue("cursor") == "" {
			rw.Header().Set("Link", fmt.Sprintf(`<%s%s?cursor=1>; rel="next"`, w.server.URL, r.URL.Path))
			paths = paths[:1]
		} else {
			paths = paths[1:]
		}
		var entries []map[string]any
		for _, path := range paths {
			content := files[path]
			blob := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))
			entry := map[string]any{"type": "file", "path": path, "size": len(content), "oid": fmt.Sprintf("%x", blob)}
			if strings.Contains(path, ".onnx") {
				entry["oid"], entry["lfs"] = strings.Repeat("0", 40), map[string]string{"oid": hash(content)}
			}
			entries = append(entries, entry)
		}
		_ = json.NewEncoder(rw).Encode(entries)
	})
	routes.HandleFunc("/acme/guard/resolve/{commit}/{path...}", func(rw http.ResponseWriter, r *http.Request) {
		serve(rw, r, commits[r.PathValue("commit")][r.PathValue("path")])
	})
	routes.ServeHTTP(rw, r)
}

func filesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
