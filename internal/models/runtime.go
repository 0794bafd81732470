package models

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"

	"github.com/klauspost/compress/gzip"
)

const (
	runtimePackage = "onnxruntime-node"
	runtimeVersion = "1.30.0"
	ownRuntimeHint = "hint: or set detect.runtime to the path of an ONNX Runtime library that you have"
)

// A release is the npm archive of ONNX Runtime, and one platform's library in it.
type release struct {
	version, platform string
	archive, library  file
}

func pinnedRelease() release {
	const bin = "package/bin/napi-v6/"
	platform, archive := runtime.GOOS+"-"+runtime.GOARCH, runtimePackage+"-"+runtimeVersion+".tgz"
	library := map[string]file{
		"linux-amd64": {
			From: bin + "linux/x64/libonnxruntime.so.1", Size: 45828512,
			SHA256: "ffb75a925ba05e47b235bb66e3e3911714a80b328a9c9425539feb204aa32a23",
		},
		"linux-arm64": {
			From: bin + "linux/arm64/libonnxruntime.so.1", Size: 25135496,
			SHA256: "1f549d46250b005580b597f4164984aaf75b3bcb9f3aeb07c7f8a8fe60b23c76",
		},
		"darwin-arm64": {
			From: bin + "darwin/arm64/libonnxruntime." + runtimeVersion + ".dylib", Size: 44589928,
			SHA256: "685d2be5dba1309c89d3a5324b7fd06a5c42f1a61bfea32d14c4cc28d072121d",
		},
	}[platform]
	library.Name = path.Base(library.From)
	return release{
		version: runtimeVersion + "-" + platform, platform: platform, library: library,
		archive: file{
			Name: archive, From: runtimePackage + "/-/" + archive, Size: 113507888,
			SHA256: "6e3390d6b783e7be946fad629292799da28d0b42f84856e50d2c1b0383291e75",
		},
	}
}

func (r release) supported() error {
	if r.library.From == "" {
		return fmt.Errorf("%s has no ONNX Runtime library for %s\nhint: set detect.runtime to the path of one that you have", runtimePackage, r.platform)
	}
	return nil
}

func (s *Store) runtimeOrder() (*order, error) {
	if err := s.release.supported(); err != nil {
		return nil, err
	}
	o := &order{name: Runtime, receipt: receipt{Version: s.release.version, Files: []file{s.release.library}}}
	if r, _ := s.receipt(Runtime); s.intact(Runtime, r, o.Version) {
		o.done = true // and npm need not be there any more
		return o, nil
	}
	registry, err := s.npmRegistry()
	if err != nil {
		return nil, err
	}
	archive := s.release.archive
	o.from = origin{base: registry, refused: "hint: Drawbar sends no npm login; set npm_config_registry to a registry that needs none\n" + ownRuntimeHint}
	o.downloads = []download{{file: &archive, url: registry.JoinPath(archive.From)}}
	o.scratch = archive.Size
	o.assemble = func(ready string) error { return extract(s.partFile(o, o.downloads[0]), s.release.library, ready) }
	return o, nil
}

func (s *Store) npmRegistry() (*url.URL, error) {
	output, err := s.host.Run([]string{"npm_config_update_notifier=false", "npm_config_logs_dir=" + os.DevNull}, "npm", "config", "list", "--json")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("ONNX Runtime comes from the registry that your npm names, and there is no npm in PATH\nhint: install npm\n" + ownRuntimeHint)
	}
	if err != nil {
		return nil, fmt.Errorf("ask npm for its registry: %w\n%s", err, ownRuntimeHint)
	}
	var settings struct{ Registry string }
	_ = json.Unmarshal(output, &settings) // which leaves the registry empty
	registry, ok := webURL(settings.Registry)
	if !ok {
		return nil, errors.New("npm names no HTTP registry, or keeps it secret because its URL holds a password\n" +
			"hint: set npm_config_registry to a registry that needs no login\n" + ownRuntimeHint)
	}
	return registry, nil
}

// extract copies one member out of the archive. No name in the archive becomes a path.
func extract(archive string, member file, dir string) error {
	compressed, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer compressed.Close()
	unzipped, err := gzip.NewReader(compressed)
	if err != nil {
		return fmt.Errorf("open the archive: %w", err)
	}
	for members := tar.NewReader(unzipped); ; {
		header, err := members.Next()
		if err != nil {
			return fmt.Errorf("find %s in the archive: %w", member.From, err)
		}
		if header.Name != member.From {
			continue
		}
		target := filepath.Join(dir, member.Name)
		err = create(target, func(w io.Writer) error {
			_, err := io.CopyN(w, members, member.Size)
			return err
		})
		if err == nil {
			err = member.verify(target)
		}
		if err != nil {
			return fmt.Errorf("unpack %s: %w", member.Name, err)
		}
		return nil
	}
}
