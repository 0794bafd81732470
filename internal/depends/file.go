package depends

import (
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// dependency has a version only if it is pinned to that one, and a source only if the file records one.
type dependency struct{ name, version, source string }

func (d dependency) from(source string) dependency {
	d.source = source
	return d
}

type format struct {
	ecosystem string
	limit     int64
	parse     func(text []byte) ([]dependency, error)
	includes  func(text []byte) []string // may be nil
}

const (
	maxManifest = 4 << 20
	maxLockfile = 32 << 20
	maxName     = 512
)

func formatOf(folder, name string) (format, bool) {
	switch name {
	case "package.json":
		return format{"npm", maxManifest, packageJSON, nil}, true
	case "package-lock.json", "npm-shrinkwrap.json":
		return format{"npm", maxLockfile, packageLock, nil}, true
	case "yarn.lock":
		return format{"npm", maxLockfile, yarnLock, nil}, true
	case "pnpm-lock.yaml":
		return format{"npm", maxLockfile, pnpmLock, nil}, true
	case "bun.lock":
		return format{"npm", maxLockfile, bunLock, nil}, true
	case "pyproject.toml":
		return format{"pypi", maxManifest, pyproject, nil}, true
	case "uv.lock", "poetry.lock", "pdm.lock":
		return format{"pypi", maxLockfile, pythonLock, nil}, true
	case "Pipfile.lock":
		return format{"pypi", maxManifest, pipfileLock, nil}, true
	case "go.mod", "go.work":
		return format{"go", maxManifest, goMod, nil}, true
	case "go.sum", "go.work.sum":
		return format{"go", maxLockfile, goSum, nil}, true
	case "Cargo.toml":
		return format{"cargo", maxManifest, cargoManifest, nil}, true
	case "Cargo.lock":
		return format{"cargo", maxLockfile, cargoLock, nil}, true
	}
	if strings.HasPrefix(name, "pylock.") && strings.HasSuffix(name, ".toml") {
		return format{"pypi", maxLockfile, pythonLock, nil}, true
	}
	listed := strings.Contains(name, "requirements") || strings.HasPrefix(name, "constraints") || folder == "requirements"
	return format{"pypi", maxManifest, requirements, requirementsIncludes}, listed && isRequirementsName(name)
}

// file is a copy of a manifest or lockfile, or the reason why there is none.
// A folder that could not be read is a file of no format.
type file struct {
	path     string
	format   format
	err      error
	info     fs.FileInfo
	includes []string
	parse    func() ([]dependency, error)
}

func newFile(path string, format format, info fs.FileInfo, content []byte) (*file, error) {
	// Windows PowerShell writes `pip freeze > requirements.txt` in UTF-16.
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil {
		return nil, err
	}
	if !bytes.Contains(text, []byte("\n")) { // pip also ends a line at a lone CR
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	f := &file{path: path, format: format, info: info}
	if format.includes != nil {
		f.includes = format.includes(text)
	}
	f.parse = sync.OnceValues(func() ([]dependency, error) {
		found, err := format.parse(text)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(found, func(d dependency) bool {
			return d.name == "" || len(d.name) > maxName || len(d.version) > maxName
		}), nil
	})
	return f, nil
}

func (f *file) dependencies() ([]dependency, error) {
	if f.err != nil {
		return nil, f.err
	}
	return f.parse()
}

func (f *file) unchanged(now fs.FileInfo) bool {
	return f.err == nil && os.SameFile(f.info, now) && f.info.Size() == now.Size() && f.info.ModTime().Equal(now.ModTime())
}
