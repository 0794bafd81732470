package depends

import (
	"cmp"
	"strings"
)

// cargoTables are the lists of dependencies, which may also stand under a target or the workspace.
type cargoTables struct {
	Dependencies map[string]any
	Dev          map[string]any `toml:"dev-dependencies"`
	Build        map[string]any `toml:"build-dependencies"`
}

func cargoManifest(text []byte) ([]dependency, error) {
	var manifest struct {
		cargoTables
		Workspace cargoTables
		Target    map[string]cargoTables
	}
	if err := decodeTOML(text, &manifest); err != nil {
		return nil, err
	}
	found := manifest.Workspace.appendTo(manifest.appendTo(nil))
	for _, tables := range manifest.Target {
		found = tables.appendTo(found)
	}
	return found, nil
}

// appendTo leaves out those with workspace = true, whose real name and source the workspace's table has.
func (t cargoTables) appendTo(found []dependency) []dependency {
	for _, table := range []map[string]any{t.Dependencies, t.Dev, t.Build} {
		for name, value := range table {
			if hasAny(value, "path", "git", "workspace") {
				continue
			}
			d := dependency{name: cmp.Or(textAt(value, "package"), name)}
			if version, pinned := strings.CutPrefix(versionOf(value), "="); pinned {
				d.version = exact(strings.TrimSpace(version))
			}
			found = append(found, d)
		}
	}
	return found
}

func cargoLock(text []byte) (found []dependency, err error) {
	var lock struct {
		Package []struct{ Name, Version, Source string }
	}
	if err := decodeTOML(text, &lock); err != nil {
		return nil, err
	}
	for _, p := range lock.Package {
		if kind, index, _ := strings.Cut(p.Source, "+"); kind == "registry" || kind == "sparse" {
			found = append(found, dependency{p.Name, p.Version, index})
		}
	}
	return found, nil
}
