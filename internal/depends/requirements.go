package depends

import (
	"fmt"
	"iter"
	"path"
	"strings"

	"drawbar/internal/lazy"
)

var (
	// requirementForm is PEP 508 up to the markers: a name, extras, and versions or "@ address".
	requirementForm = lazy.Regexp(`^([A-Za-z0-9][A-Za-z0-9._-]*)\s*(?:\[[^\]]*\])?\s*\(?\s*((?:[<>~!@]|==)[^;)]*)?\)?\s*(?:;.*)?$`)
	includeOption   = lazy.Regexp(`^(?:-[rc]\s*|--(?:requirement|constraint)[=\s]\s*)(.+)$`)
	lineComment     = lazy.Regexp(`(^|\s)#.*`)
	lineOptions     = lazy.Regexp(`\s--?[A-Za-z].*`)
	localArchive    = lazy.Regexp(`\.(whl|zip|tar\.gz)$`)
)

// requirement reads one, and reports whether it is well formed. One with an address has no name.
func requirement(text string) (dependency, bool) {
	parts := requirementForm().FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || strings.HasPrefix(parts[2], "@") || localArchive().MatchString(parts[1]) {
		return dependency{}, parts != nil
	}
	return dependency{name: PythonName(parts[1]), version: pythonPin(parts[2])}, true
}

// pythonPin returns the version that specifiers such as ">=1, ==1.2" hold to, if any.
func pythonPin(specifiers string) string {
	for specifier := range strings.SplitSeq(specifiers, ",") {
		if version, ok := strings.CutPrefix(strings.TrimSpace(specifier), "=="); ok && !strings.Contains(version, "*") {
			return strings.TrimLeft(version, "= \t")
		}
	}
	return ""
}

// requirements reads https://pip.pypa.io/en/stable/reference/requirements-file-format/.
func requirements(text []byte) (found []dependency, err error) {
	for number, line := range logicalLines(text) {
		if line[0] == '-' {
			continue
		}
		line = lineOptions().ReplaceAllString(line, "")
		d, ok := requirement(line)
		if !ok && line[0] != '.' && !strings.ContainsAny(line, `/\$`) { // a path, an address or a variable
			return nil, fmt.Errorf("not a requirement at line %d", number)
		}
		found = append(found, d)
	}
	return found, nil
}

// requirementsIncludes returns the files of -r and -c that are named as such lists are,
// which keeps us out of the project's files that the agent may not read.
func requirementsIncludes(text []byte) (names []string) {
	for _, line := range logicalLines(text) {
		if line[0] != '-' {
			continue
		}
		if parts := includeOption().FindStringSubmatch(line); parts != nil {
			if name := unquote(parts[1]); isRequirementsName(name) && !path.IsAbs(name) && !strings.Contains(name, "://") {
				names = append(names, name)
			}
		}
	}
	return names
}

func isRequirementsName(name string) bool { return path.Ext(name) == ".txt" || path.Ext(name) == ".in" }

// logicalLines joins continued lines and drops comments and blanks. Each comes with the number of its last line.
func logicalLines(text []byte) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var joined strings.Builder
		number := 0
		for line := range strings.Lines(string(text) + "\n\n") {
			number++
			if strings.Contains(line, "#") {
				line = lineComment().ReplaceAllString(line, "")
			}
			line, continued := strings.CutSuffix(strings.TrimRight(line, " \t\r\n"), `\`)
			if joined.WriteString(line); continued {
				continue
			}
			whole := strings.TrimSpace(joined.String())
			if joined.Reset(); whole != "" && !yield(number, whole) {
				return
			}
		}
	}
}
