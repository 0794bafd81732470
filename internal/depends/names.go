package depends

import (
	"cmp"
	"strings"

	"drawbar/internal/lazy"
)

// PythonName returns a project's name in the normal form of PEP 503.
func PythonName(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}

func isSeparator(r rune) bool { return r == '-' || r == '_' || r == '.' }

func nameKey(ecosystem, name string) string {
	switch ecosystem {
	case "pypi":
		return PythonName(name)
	case "cargo":
		return strings.ToLower(name)
	}
	return name
}

// versionKey drops build metadata and Python's local labels, which an exact requirement may leave out.
func versionKey(ecosystem, version string) string {
	if ecosystem == "go" {
		return version
	}
	version, _, _ = strings.Cut(version, "+")
	if ecosystem == "pypi" {
		return pythonVersion(version)
	}
	return version
}

var (
	versionPart    = lazy.Regexp(`[0-9]+|[a-z]+|!`)
	pythonSpelling = map[string]string{"alpha": "a", "beta": "b", "c": "rc", "pre": "rc", "preview": "rc", "r": "post", "rev": "post"}
	bareRevision   = lazy.Regexp(`([0-9])-([0-9]+)`)
)

// pythonVersion gives one spelling to the versions that PEP 440 holds equal, such as 1.0-Beta and 1.0.0b0.
func pythonVersion(version string) string {
	version = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(version), "v"), "0!")
	var parts []string
	dropZeros := func() {
		for len(parts) > 1 && parts[len(parts)-1] == "" {
			parts = parts[:len(parts)-1]
		}
	}
	for _, part := range versionPart().FindAllString(bareRevision().ReplaceAllString(version, "${1}post$2"), -1) {
		if part[0] >= 'a' {
			dropZeros()
		}
		parts = append(parts, cmp.Or(pythonSpelling[part], strings.TrimLeft(part, "0")))
	}
	dropZeros()
	return strings.Join(parts, ".")
}
