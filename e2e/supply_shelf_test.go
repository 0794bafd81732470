//go:build e2e

package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// A release is on the shelf in all four ecosystems. Its archives hold a file that says which it is.
type release struct {
	name, version string
	published     time.Time
	sources       bulk
}

func old(name string) release {
	return release{name: name, version: "1.0.0", published: time.Now().Add(-30 * 24 * time.Hour).UTC()}
}
func young(name string) release {
	return release{name: name, version: "1.1.0", published: time.Now().Add(-190 * time.Minute).UTC()}
}

func (r release) label() string { return "this is " + r.name + " " + r.version }

// A bulk is how much else an archive holds.
type bulk struct{ files, bytes int }

// fill adds the release's sources to files. They compress to about a quarter, as code does.
func (r release) fill(folder string, files map[string]string) map[string]string {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range r.sources.files {
		var text strings.Builder
		for text.Len() < r.sources.bytes/r.sources.files {
			fmt.Fprintf(&text, "value%d = call(%d)\n", random.IntN(100), random.IntN(100_000))
		}
		files[fmt.Sprintf("%ssource%d.txt", folder, i)] = text.String()
	}
	return files
}

// A shelf is a registry of each kind, below /npm, /py, /go and /cargo of any host.
type shelf struct {
	*http.ServeMux
	origin    string // as the user's tools name it
	downloads string // where wheels and crates are
	releases  map[string][]release
	sumKey    string
	tampered  atomic.Bool // archives differ from their hashes
	seen      transcript
	archives  map[string]string // by address
}

func newShelf(origin, downloads string, releases ...release) *shelf {
	s := &shelf{ServeMux: http.NewServeMux(), origin: origin, downloads: downloads, releases: map[string][]release{}, archives: map[string]string{}}
	for _, r := range releases {
		s.releases[r.name] = append(s.releases[r.name], r)
	}
	s.serveNPM()
	s.servePyPI()
	s.serveGo()
	s.serveCargo()
	return s
}

func (s *shelf) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(&s.seen, r.Method, r.URL.Path)
	s.ServeMux.ServeHTTP(w, r)
}

// listing serves what list says of a known package, with a validator and gzip.
// It is stale at once, as a real one is after some minutes.
func (s *shelf) listing(pattern string, list func(*http.Request, []release) (contentType, body string)) {
	s.HandleFunc("GET "+pattern, func(w http.ResponseWriter, r *http.Request) {
		releases := s.releases[r.PathValue("name")]
		if releases == nil {
			http.NotFound(w, r)
			return
		}
		contentType, body := list(r, releases)
		maps.Copy(w.Header(), http.Header{
			"Content-Type": {contentType}, "Etag": {`W/"` + sha256Hex(body)[:32] + `"`},
			"Cache-Control": {"public, max-age=0"}, "Vary": {"Accept-Encoding, Accept"},
		})
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			w.Header().Set("Content-Encoding", "gzip")
			body = gzipped(body)
		}
		http.ServeContent(w, r, "", releases[len(releases)-1].published, strings.NewReader(body))
	})
}

// file serves content at a whole address, and on no other host.
func (s *shelf) file(address string, r release, content func() string) {
	scheme, rest, _ := strings.Cut(address, "://")
	_, path, _ := strings.Cut(rest, "/")
	s.HandleFunc("GET /"+path, func(w http.ResponseWriter, request *http.Request) {
		if scheme+"://"+request.Host+request.URL.Path != address {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Cache-Control", "public, immutable, max-age=31536000")
		http.ServeContent(w, request, "", r.published, strings.NewReader(content()))
	})
}

func (s *shelf) archive(address string, r release, pack func(map[string]string) string, files map[string]string) {
	packed := pack(files)
	s.archives[address] = packed
	s.file(address, r, func() string {
		if !s.tampered.Load() {
			return packed
		}
		changed := maps.Clone(files)
		for name, content := range changed {
			changed[name] = strings.Replace(content, r.label(), "this is something else", 1)
		}
		return pack(changed)
	})
}

func (s *shelf) all() []release { return slices.Concat(slices.Collect(maps.Values(s.releases))...) }

// Writes to a buffer do not fail.

func tarball(files map[string]string) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = io.WriteString(w, files[name])
	}
	_ = w.Close()
	return gzipped(archive.String())
}

func zipped(files map[string]string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := w.Create(name)
		_, _ = io.WriteString(file, files[name])
	}
	_ = w.Close()
	return archive.String()
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func sha256Hex(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func asJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func answersJSON(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, body)
	}
}
