package depends

import (
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

var semver = lazy.Regexp(`^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$`)

// exact returns version if it is one whole SemVer version, and not a range or a tag.
func exact(version string) string {
	if semver().MatchString(version) {
		return version
	}
	return ""
}

// cutSpec splits name@spec, where a scoped name starts with an @ of its own.
func cutSpec(text string) (name, spec string) {
	if text == "" {
		return "", ""
	}
	rest, spec, _ := strings.Cut(text[1:], "@")
	return text[:1+len(rest)], spec
}

// npmSpec reads what a name is set to: a version, a range, a tag, or an alias such as npm:lodash@4.
// It returns no name for a folder, an address or git.
func npmSpec(name, spec string) dependency {
	if alias, ok := strings.CutPrefix(spec, "npm:"); ok {
		spec = alias
		if strings.Contains(alias, "@") || isPackageName(alias) {
			name, spec = cutSpec(alias)
		}
	}
	if strings.HasPrefix(spec, "catalog:") {
		return dependency{name: name}
	}
	if strings.ContainsAny(spec, ":/") || strings.HasPrefix(spec, ".") || strings.HasSuffix(spec, ".tgz") {
		return dependency{}
	}
	return dependency{name: name, version: exact(strings.TrimLeft(strings.TrimSpace(spec), "=v"))}
}

// isPackageName tells npm:lodash from Yarn's npm:^4.0.0, which is a range.
func isPackageName(text string) bool { return !rangeStart().MatchString(text) }

var rangeStart = lazy.Regexp(`^($|[<>=^~*]|v?[0-9]+($|[. |]))`)

func packageJSON(text []byte) (found []dependency, err error) {
	var manifest struct {
		Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
		PackageManager                                                        string
	}
	if err := decodeJSON(text, &manifest); err != nil {
		return nil, err
	}
	for _, list := range []map[string]string{manifest.Dependencies, manifest.DevDependencies, manifest.OptionalDependencies, manifest.PeerDependencies} {
		for name, spec := range list {
			found = append(found, npmSpec(name, spec))
		}
	}
	manager, _, _ := strings.Cut(manifest.PackageManager, "+") // Corepack fetches it from the registry
	return append(found, npmSpec(cutSpec(manager))), nil
}

// lockTree is a package in lockfile version 1, and also the whole file.
type lockTree struct {
	Version, Resolved string
	Bundled           bool
	Dependencies      map[string]lockTree
}

func (t lockTree) appendTo(found []dependency) []dependency {
	for name, inner := range t.Dependencies {
		if !inner.Bundled {
			found = append(found, npmSpec(name, inner.Version).from(inner.Resolved))
		}
		found = inner.appendTo(found)
	}
	return found
}

func packageLock(text []byte) (found []dependency, err error) {
	var lock struct {
		lockTree
		Packages map[string]struct {
			Name, Version, Resolved string
			Link, InBundle          bool
		}
	}
	if err := decodeJSON(text, &lock); err != nil {
		return nil, err
	}
	if lock.Packages == nil {
		return lock.appendTo(nil), nil
	}
	const folder = "node_modules/"
	for place, p := range lock.Packages {
		at := strings.LastIndex(place, folder)
		if at < 0 || p.Link || p.InBundle || strings.HasPrefix(p.Resolved, "git") || strings.HasPrefix(p.Resolved, "file:") {
			continue
		}
		if p.Name == "" { // it is there for an alias
			p.Name = place[at+len(folder):]
		}
		found = append(found, npmSpec(p.Name, p.Version).from(p.Resolved))
	}
	return found, nil
}

// bunLock reads entries that start with name@version and the address, which is empty for the default registry.
func bunLock(text []byte) (found []dependency, err error) {
	// The file has trailing commas, and more brackets than the lenient decoder takes.
	text = trailingComma().ReplaceAll(text, []byte("$1"))
	if err := host.DecodeJSON(text, &struct{}{}); err != nil {
		return nil, err
	}
	for _, entry := range gjson.GetBytes(text, "packages").ForEach {
		if !entry.IsArray() {
			return nil, errors.New("a package is not a list")
		}
		found = append(found, npmSpec(cutSpec(entry.Get("0").Str)).from(entry.Get("1").Str))
	}
	return found, nil
}

var trailingComma = lazy.Regexp(`,(\s*[\]}])`)
