package depends

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// pyproject reads the standard tables (PEP 518, 621 and 735), and Poetry's, uv's and PDM's own.
func pyproject(text []byte) (found []dependency, err error) {
	type poetryTable = map[string]any
	var file struct {
		Build   struct{ Requires []any } `toml:"build-system"`
		Groups  map[string][]any         `toml:"dependency-groups"`
		Project struct {
			Name         string
			Dependencies []any
			Optional     map[string][]any `toml:"optional-dependencies"`
		}
		Tool struct {
			Poetry struct {
				Dependencies poetryTable
				Dev          poetryTable `toml:"dev-dependencies"`
				Group        map[string]struct{ Dependencies poetryTable }
			}
			UV struct {
				Dev     []any `toml:"dev-dependencies"`
				Sources map[string]any
			}
			PDM struct {
				Dev map[string][]any `toml:"dev-dependencies"`
			}
		}
	}
	if err := decodeTOML(text, &file); err != nil {
		return nil, err
	}
	listed := slices.Concat(file.Build.Requires, file.Project.Dependencies, file.Tool.UV.Dev)
	for _, groups := range []map[string][]any{file.Groups, file.Project.Optional, file.Tool.PDM.Dev} {
		for _, group := range groups {
			listed = append(listed, group...)
		}
	}
	local := map[string]bool{PythonName(file.Project.Name): true} // an extra may include another of the same project
	for name, source := range file.Tool.UV.Sources {
		local[PythonName(name)] = hasAny(source, "workspace", "path", "git", "url")
	}
	for _, item := range listed {
		line, _ := item.(string) // a table includes another group
		if d, _ := requirement(line); !local[d.name] {
			found = append(found, d)
		}
	}
	poetry := file.Tool.Poetry
	found = appendPoetry(appendPoetry(found, poetry.Dependencies), poetry.Dev)
	for _, group := range poetry.Group {
		found = appendPoetry(found, group.Dependencies)
	}
	return found, nil
}

// appendPoetry reads name = "constraint" or name = {version = "constraint"}, where a bare version is exact.
func appendPoetry(found []dependency, table map[string]any) []dependency {
	for name, value := range table {
		if name == "python" || hasAny(value, "path", "git", "url", "file") {
			continue
		}
		constraint := versionOf(value)
		if constraint != "" && constraint[0] >= '0' && constraint[0] <= '9' && !strings.ContainsAny(constraint, " |") {
			constraint = "==" + constraint
		}
		found = append(found, dependency{name: PythonName(name), version: pythonPin(constraint)})
	}
	return found
}

// pythonLock reads the [[package]] of uv, Poetry and PDM, and the [[packages]] of PEP 751.
func pythonLock(text []byte) (found []dependency, err error) {
	type source struct{ Registry, Type, URL, Editable, Virtual, Directory, Path, Git string }
	type locked struct {
		Name, Version, Index                    string
		Source                                  source
		VCS, Directory, Archive, Git, Path, URL any
	}
	var lock struct{ Package, Packages []locked }
	if err := decodeTOML(text, &lock); err != nil {
		return nil, err
	}
	for _, p := range slices.Concat(lock.Package, lock.Packages) {
		indexed := p.Source == (source{}) || p.Source.Registry != "" || p.Source.Type == "legacy"
		direct := slices.ContainsFunc([]any{p.VCS, p.Directory, p.Archive, p.Git, p.Path, p.URL}, func(place any) bool { return place != nil })
		if indexed && !direct {
			found = append(found, dependency{PythonName(p.Name), p.Version, cmp.Or(p.Index, p.Source.Registry, p.Source.URL)})
		}
	}
	return found, nil
}

// pipfileLock reads every category, since a project may add its own to default and develop.
func pipfileLock(text []byte) (found []dependency, err error) {
	var lock map[string]map[string]any
	if err := decodeJSON(text, &lock); err != nil {
		return nil, err
	}
	delete(lock, "_meta")
	indexes := map[string]string{}
	for _, source := range gjson.GetBytes(text, "_meta.sources").ForEach {
		indexes[source.Get("name").Str] = source.Get("url").Str
	}
	for _, category := range lock {
		for name, entry := range category {
			if !hasAny(entry, "path", "file", "git", "hg", "svn", "bzr") {
				found = append(found, dependency{PythonName(name), pythonPin(versionOf(entry)), indexes[textAt(entry, "index")]})
			}
		}
	}
	return found, nil
}
