package flow

import (
	"strings"
	"time"
)

// Supply is what is known of a request to a package registry. The zero value is any other request.
type Supply struct {
	Ecosystem string // "npm", "pypi", "go" or "cargo"
	Registry  Target // where the index is
	// Named says that the user's tools or settings name the request's host, and not only an index.
	Named bool
	// Name is the package that the request names, if any.
	Name string
	// Unfamiliar says that the path holds text of the agent's choosing: a package that
	// the project did not depend on when the run began, or no package at all.
	Unfamiliar bool
	// Audit says that the request lists packages in its body, to learn of their advisories.
	Audit bool
	// Unread says why the path or the listing cannot be checked, if so.
	Unread error

	// Package is the version that the request would get, once it has been looked up.
	Package *Package
	// Alongside are the other versions that its lockfile pins.
	Alongside []Package
}

// A Package is one version at a registry.
type Package struct {
	Name, Version string
	Published     time.Time
	// Undated says why Published is zero, unless its age does not count.
	Undated Gap
	// Lockfile is the project's file that pins it, if any. The agent may have written that.
	Lockfile   string
	Advisories []Advisory
	// Unadvised says why the advisories may be incomplete, if so.
	Unadvised Gap
}

// A Gap says, for a person, why something is not known. It is "" if nothing is missing.
type Gap string

// NoDates is the gap of a version that is listed with no date.
const NoDates Gap = "the registry gives no date for it"

// An Advisory is a report against a package.
type Advisory struct {
	ID, Severity string
	Malware      bool
	Rank         int // of Severity, from 1 for low to 4 for critical
}

// String returns "NAME@VERSION", or as much of it as is known.
func (p Package) String() string {
	if p.Version == "" {
		return p.Name
	}
	return p.Name + "@" + p.Version
}

// PackageName returns the one spelling of the names that a registry holds equal.
func PackageName(ecosystem, name string) string {
	switch ecosystem {
	case "pypi": // PEP 503
		return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return c == '-' || c == '_' || c == '.' }), "-")
	case "cargo":
		return strings.ToLower(name)
	}
	return name
}
