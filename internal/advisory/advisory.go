// Package advisory asks OSV what is known against a version of a package.
// It gives a clean answer only when OSV gave one. Start with [New].
package advisory

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"drawbar/internal/depends"
)

// Package is one version in the ecosystem "npm", "pypi", "go" or "cargo".
// Name is the registry's own spelling, with no escapes from a URL.
type Package struct{ Ecosystem, Name, Version string }

// Advisory is one report, with those that describe the same flaw folded in. Its text is OSV's.
type Advisory struct {
	ID       string
	Aliases  []string
	Summary  string
	Malware  bool
	Severity Severity
}

// query is a package as the API spells it.
type query struct {
	Package osvPackage `json:"package"`
	Version string     `json:"version"`
}

type osvPackage struct {
	Ecosystem string `json:"ecosystem,omitempty"`
	Name      string `json:"name,omitempty"`
	URL       string `json:"purl,omitempty"` // a query has either this or the other two
}

// crate goes by its package URL, since OSV's word for that ecosystem is a registry's host.
func crate(name string) osvPackage { return osvPackage{URL: "pkg:cargo/" + url.PathEscape(name)} }

// is reports whether a record's package is the one that was asked about.
func (p osvPackage) is(asked osvPackage) bool {
	if asked.URL != "" {
		return cmp.Or(p.URL, crate(p.Name).URL) == asked.URL
	}
	p.URL = ""
	return p.normal() == asked
}

var osvEcosystems = map[string]string{"npm": "npm", "pypi": "PyPI", "go": "Go"}

const maxField = 1024

// query refuses what OSV would, since one bad query fails its whole batch.
// With no version, OSV would answer for all versions.
func (p Package) query() (query, error) {
	q := query{osvPackage{Ecosystem: osvEcosystems[p.Ecosystem], Name: p.Name}.normal(), p.Version}
	switch p.Ecosystem {
	case "go":
		q.Version = strings.TrimPrefix(q.Version, "v") // OSV's ranges are plain SemVer
	case "cargo":
		q.Package = crate(p.Name)
	}
	for _, field := range []string{q.Package.Ecosystem + q.Package.URL, p.Name, q.Version} {
		if field == "" || len(field) > maxField || !utf8.ValidString(field) {
			return query{}, fmt.Errorf("cannot ask OSV about %.20q package %.80q at version %.80q", p.Ecosystem, p.Name, p.Version)
		}
	}
	return q, nil
}

func (p osvPackage) normal() osvPackage {
	if p.Ecosystem == "PyPI" {
		p.Name = depends.PythonName(p.Name)
	}
	return p
}

// fold makes one advisory of those that alias each other, directly or through
// a third, under the name of the worst. The worst comes first.
func fold(reports []Advisory) []Advisory {
	slices.SortFunc(reports, worstFirst)
	naming := map[string][]int{}
	for i, report := range reports {
		for _, id := range report.ids() {
			naming[id] = append(naming[id], i)
		}
	}
	var folded []Advisory
	taken := make([]bool, len(reports))
	for i, worst := range reports {
		if taken[i] {
			continue
		}
		var ids []string
		for queue := []int{i}; len(queue) > 0; queue = queue[1:] {
			if taken[queue[0]] {
				continue
			}
			taken[queue[0]] = true
			same := reports[queue[0]]
			worst.Severity, worst.Summary = max(worst.Severity, same.Severity), cmp.Or(worst.Summary, same.Summary)
			for _, id := range same.ids() {
				if others, unseen := naming[id]; unseen {
					delete(naming, id)
					ids, queue = append(ids, id), append(queue, others...)
				}
			}
		}
		worst.Aliases = slices.Sorted(slices.Values(ids[1:]))
		folded = append(folded, worst)
	}
	return folded
}

func (a Advisory) ids() []string { return append([]string{a.ID}, a.Aliases...) }

func worstFirst(a, b Advisory) int {
	rank := func(a Advisory) Severity {
		if a.Malware {
			return Critical + 1
		}
		return a.Severity
	}
	return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.ID, b.ID))
}
