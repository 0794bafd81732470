//go:build e2e

package e2e

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"
)

func (s *shelf) npmURL(r release) string {
	return fmt.Sprintf("%s/npm/%s/-/%[2]s-%s.tgz", s.origin, r.name, r.version)
}

func (s *shelf) npmIntegrity(r release) string {
	sum := sha512.Sum512([]byte(s.archives[s.npmURL(r)]))
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

// serveNPM follows npm's "Package Metadata": the abbreviated form, which installs ask for, has no times.
func (s *shelf) serveNPM() {
	for _, r := range s.all() {
		s.archive(s.npmURL(r), r, tarball, r.fill("package/", map[string]string{
			"package/package.json": asJSON(object{"name": r.name, "version": r.version}), "package/label.txt": r.label(),
		}))
	}
	s.listing("/npm/{name}", func(request *http.Request, releases []release) (string, string) {
		const abbreviated, stamp = "application/vnd.npm.install-v1+json", "2006-01-02T15:04:05.000Z"
		last := releases[len(releases)-1]
		versions, times := object{}, object{"created": releases[0].published.Format(stamp), "modified": last.published.Format(stamp)}
		for _, r := range releases {
			times[r.version] = r.published.Format(stamp)
			versions[r.version] = object{"name": r.name, "version": r.version, "dist": object{"tarball": s.npmURL(r), "integrity": s.npmIntegrity(r)}}
		}
		packument := object{"name": last.name, "dist-tags": object{"latest": last.version}, "versions": versions}
		if strings.Contains(request.Header.Get("Accept"), abbreviated) {
			packument["modified"] = times["modified"]
			return abbreviated, asJSON(packument)
		}
		maps.Copy(packument, object{"_id": last.name, "_rev": "2-abc", "time": times})
		return "application/json", asJSON(packument)
	})
	s.Handle("POST /npm/-/npm/v1/security/advisories/bulk", answersJSON("{}"))
	s.Handle("PUT /npm/", answersJSON(`{"ok":true}`))
	s.Handle("DELETE /npm/", answersJSON(`{"ok":true}`))
}

func wheelName(r release) string { return r.name + "-" + r.version + "-py3-none-any.whl" }

func (s *shelf) wheelURL(r release) string {
	hash := sha256Hex(r.label())
	return fmt.Sprintf("%s/packages/%s/%s/%s/%s", s.downloads, hash[:2], hash[2:4], hash[4:], wheelName(r))
}

// servePyPI follows the simple repository API: only its JSON form has times, and a wheel's metadata lies beside it.
func (s *shelf) servePyPI() {
	metadata := func(r release) string {
		return "Metadata-Version: 2.1\nName: " + r.name + "\nVersion: " + r.version + "\n"
	}
	for _, r := range s.all() {
		info := r.name + "-" + r.version + ".dist-info/"
		s.archive(s.wheelURL(r), r, zipped, r.fill(r.name+"/", map[string]string{
			r.name + "/label.txt": r.label(), info + "METADATA": metadata(r), info + "RECORD": "", info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
		}))
		s.file(s.wheelURL(r)+".metadata", r, func() string { return metadata(r) })
	}
	s.listing("/py/simple/{name}/{$}", func(request *http.Request, releases []release) (string, string) {
		const jsonForm = "application/vnd.pypi.simple.v1+json"
		files, versions, page := []object{}, []string{}, "<!DOCTYPE html>\n<html><body>\n"
		for _, r := range releases {
			wheel := s.archives[s.wheelURL(r)]
			versions, files = append(versions, r.version), append(files, object{
				"filename": wheelName(r), "url": s.wheelURL(r), "hashes": object{"sha256": sha256Hex(wheel)}, "size": len(wheel), "yanked": false,
				"core-metadata": object{"sha256": sha256Hex(metadata(r))}, "requires-python": nil, "upload-time": r.published.Format("2006-01-02T15:04:05.000000Z"),
			})
			page += fmt.Sprintf("<a href=\"%s#sha256=%s\">%s</a><br />\n", s.wheelURL(r), sha256Hex(wheel), wheelName(r))
		}
		if strings.Contains(request.Header.Get("Accept"), jsonForm) {
			return jsonForm, asJSON(object{"meta": object{"api-version": "1.1"}, "name": releases[0].name, "files": files, "versions": versions})
		}
		return "text/html", page + "</body></html>\n"
	})
	s.Handle("POST /py/legacy/", says("OK"))
}

const moduleRoot = "made.example/"

func (s *shelf) moduleURL(r release, suffix string) string {
	return s.origin + "/go/" + moduleRoot + r.name + "/@v/v" + r.version + suffix
}

func moduleFile(r release) string { return "module " + moduleRoot + r.name + "\n\ngo 1.21\n" }

func moduleFiles(r release) map[string]string {
	folder := moduleRoot + r.name + "@v" + r.version + "/"
	return r.fill(folder, map[string]string{folder + "go.mod": moduleFile(r), folder + "p.go": "package p\n", folder + "label.txt": r.label()})
}

// moduleSums returns the two lines of go.sum.
func moduleSums(r release) string {
	hash := func(files map[string]string) string {
		sum, _ := dirhash.Hash1(slices.Collect(maps.Keys(files)), func(name string) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(files[name])), nil
		})
		return sum
	}
	return fmt.Sprintf("%s %s\n%[1]s/go.mod %[3]s\n", moduleRoot+r.name+" v"+r.version, hash(moduleFiles(r)), hash(map[string]string{"go.mod": moduleFile(r)}))
}

// serveGo follows the GOPROXY protocol, and relays a checksum database as the public proxy does.
func (s *shelf) serveGo() {
	info := func(r release) string {
		return asJSON(object{"Version": "v" + r.version, "Time": r.published.Format(time.RFC3339)})
	}
	sums := map[string]string{}
	for _, r := range s.all() {
		s.archive(s.moduleURL(r, ".zip"), r, zipped, moduleFiles(r))
		s.file(s.moduleURL(r, ".mod"), r, func() string { return moduleFile(r) })
		s.file(s.moduleURL(r, ".info"), r, func() string { return info(r) })
		sums[moduleRoot+r.name+" v"+r.version] = moduleSums(r)
	}
	s.listing("/go/"+moduleRoot+"{name}/@v/list", func(_ *http.Request, releases []release) (_, list string) {
		for _, r := range releases {
			list += "v" + r.version + "\n"
		}
		return "text/plain; charset=UTF-8", list
	})
	s.listing("/go/"+moduleRoot+"{name}/@latest", func(_ *http.Request, releases []release) (string, string) {
		return "application/json", info(releases[len(releases)-1])
	})
	var signer string
	signer, s.sumKey, _ = note.GenerateKey(rand.Reader, "sums.example")
	s.Handle("GET /go/sumdb/sums.example/supported", says(""))
	s.Handle("GET /go/sumdb/sums.example/", http.StripPrefix("/go/sumdb/sums.example", sumdb.NewServer(sumdb.NewTestServer(signer, func(path, version string) ([]byte, error) {
		if lines, known := sums[path+" "+version]; known {
			return []byte(lines), nil
		}
		return nil, os.ErrNotExist
	}))))
}

func (s *shelf) crateURL(r release) string {
	return s.downloads + "/crates/" + r.name + "/" + r.version + "/download"
}

// serveCargo follows the Cargo Book's sparse index, for names of four letters or more, and its web API.
func (s *shelf) serveCargo() {
	for _, r := range s.all() {
		folder := r.name + "-" + r.version + "/"
		s.archive(s.crateURL(r), r, tarball, r.fill(folder, map[string]string{folder + "Cargo.toml": crateManifest(r), folder + "src/lib.rs": "", folder + "label.txt": r.label()}))
	}
	s.Handle("GET /cargo/index/config.json", answersJSON(asJSON(object{"dl": s.downloads + "/crates", "api": s.origin + "/cargo"})))
	s.listing("/cargo/index/{first}/{second}/{name}", func(_ *http.Request, releases []release) (_, lines string) {
		for _, r := range releases {
			lines += asJSON(object{
				"name": r.name, "vers": r.version, "deps": []string{}, "cksum": sha256Hex(s.archives[s.crateURL(r)]),
				"features": object{}, "yanked": false, "pubtime": r.published.Format(time.RFC3339),
			}) + "\n"
		}
		return "text/plain", lines
	})
	s.Handle("PUT /cargo/api/v1/crates/new", answersJSON(`{"warnings":{}}`))
	s.Handle("DELETE /cargo/api/v1/crates/{name}/{version}/yank", answersJSON(`{"ok":true}`))
}

func crateManifest(r release) string {
	return fmt.Sprintf("[package]\nname = %q\nversion = %q\nedition = \"2021\"\n", r.name, r.version)
}
