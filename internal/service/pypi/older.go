package pypi

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"drawbar/internal/lazy"
	"drawbar/internal/service/registry"
)

// An olderPage is a reply of the JSON API that came before PEP 691.
type olderPage struct {
	version   string // the one that "info" and "urls" describe
	versionAt registry.Span
	members   []registry.Item // of "releases"
	groups    []group         // one for each of those
	urls      group
}

// A group is an array of files.
type group struct {
	registry.Span
	first int // in the listing's releases
	files []registry.Item
}

var finalVersion = lazy.Regexp(`^\d+(\.\d+)*$`)

func (p *page) readOlder(j *registry.JSON, key string) {
	o := &p.older
	switch key {
	case "info":
		j.Fields([]string{"version"}, func(string) { o.versionAt = j.Span(func() { o.version = j.Text() }) })
	case "releases":
		o.members = j.Object(func(version string) { o.groups = append(o.groups, p.readGroup(j, version)) })
	case "urls":
		o.urls = p.readGroup(j, "")
	}
}

func (p *page) readGroup(j *registry.JSON, version string) group {
	g := group{first: len(p.Releases)}
	g.Span = j.Span(func() { g.files = j.Array(func() { p.readFile(j, version) }) })
	return g
}

// alignURLs gives each file in "urls" the version that "releases" has it under, which its name
// may spell otherwise. A pin or an exemption then counts for both entries.
func (p *page) alignURLs() {
	urls := p.older.urls.in(p.Releases)
	versions := map[string]string{}
	for _, release := range urls {
		versions[release.File] = release.Version
	}
	for _, g := range p.older.groups {
		for _, release := range g.in(p.Releases) {
			if _, twice := versions[release.File]; twice {
				versions[release.File] = release.Version
			}
		}
	}
	for i := range urls {
		urls[i].Version = versions[urls[i].File]
	}
}

func (g group) in(releases []registry.Release) []registry.Release {
	return releases[g.first : g.first+len(g.files)]
}

func (g group) drop(marks []registry.Mark) []registry.Edit {
	return registry.Drop(g.files, func(i int) bool { return marks[g.first+i] == registry.Hidden })
}

func (g group) has(marks []registry.Mark, mark registry.Mark) bool {
	return slices.Contains(marks[g.first:g.first+len(g.files)], mark)
}

func (g group) gone(marks []registry.Mark) bool {
	return len(g.files) > 0 && !g.has(marks, registry.Shown) && !g.has(marks, registry.Pinned)
}

func (p *page) editOlder(veil registry.Veil) []registry.Edit {
	o, marks := &p.older, veil.Marks
	edits := registry.Drop(o.members, func(i int) bool { return o.groups[i].gone(marks) })
	best, latestGone := -1, o.urls.gone(marks)
	for i, g := range o.groups {
		version := o.members[i].Key
		if g.gone(marks) {
			latestGone = latestGone || version == o.version
			continue
		}
		edits = append(edits, g.drop(marks)...)
		if g.has(marks, registry.Shown) && finalVersion().MatchString(version) && compare(version, o.version) < 0 &&
			(best < 0 || compare(version, o.members[best].Key) > 0) {
			best = i
		}
	}
	if !latestGone || best < 0 || o.version == "" {
		return append(edits, o.urls.drop(marks)...)
	}
	if g := o.groups[best]; o.urls.End > 0 {
		files := registry.Apply(p.content[:g.End], append(g.drop(marks), registry.Edit{Span: registry.Span{End: g.Start}}))
		edits = append(edits, registry.Edit{Span: o.urls.Span, With: bytes.Join(files, nil)})
	}
	return append(edits, registry.Edit{Span: o.versionAt, With: registry.Quote(o.members[best].Key)})
}

// compare orders versions by the numbers that they start with.
func compare(a, b string) int { return slices.Compare(numbers(a), numbers(b)) }

func numbers(version string) (all []int) {
	for part := range strings.SplitSeq(version, ".") {
		n, err := strconv.Atoi(part)
		if err != nil {
			break
		}
		all = append(all, n)
	}
	return all
}
