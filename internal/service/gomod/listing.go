package gomod

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"drawbar/internal/service/registry"
)

const (
	topVersions = 6 // dated at once
	topLines    = 4 // minor versions whose last patch is dated with them
)

// Parse implements [registry.Format].
func (Format) Parse(route registry.Route, content []byte) (*registry.Listing, error) {
	if route.Kind == registry.Version {
		return parseInfo(content)
	}
	l := new(list)
	at, number := 0, 0
	for line := range bytes.Lines(content) {
		span := registry.Span{Start: at, End: at + len(line)}
		at, number = span.End, number+1
		words := strings.Fields(string(line[:min(len(line), 1024)]))
		switch {
		case len(words) == 0 && len(bytes.TrimSpace(line)) == 0:
			continue
		case len(words) == 0 || !semver.IsValid(words[0]):
			return nil, fmt.Errorf("line %d is not a version", number)
		case len(l.lines) == registry.MaxItems:
			return nil, registry.ErrTooMany
		}
		release := registry.Release{Version: words[0]}
		if len(words) > 1 {
			release.Published = registry.ParseTime(words[1])
		}
		l.descending = append(l.descending, len(l.lines))
		l.Releases, l.lines = append(l.Releases, release), append(l.lines, span)
	}
	slices.SortFunc(l.descending, func(a, b int) int { return semver.Compare(l.Releases[b].Version, l.Releases[a].Version) })
	l.Edit, l.Wanted, l.Newest = l.edit, l.wanted, l.newest
	return &l.Listing, nil
}

// parseInfo reads keys in any case, as the go command does.
func parseInfo(content []byte) (*registry.Listing, error) {
	var release registry.Release
	j := registry.NewJSON(content)
	j.Object(func(key string) {
		if strings.EqualFold(key, "Version") {
			release.Version = j.Text()
		} else if strings.EqualFold(key, "Time") {
			release.Published = registry.ParseTime(j.Text())
		}
	})
	if err := j.End(); err != nil {
		return nil, err
	}
	if !semver.IsValid(release.Version) {
		return nil, errors.New("it names no version")
	}
	if committed, err := module.PseudoVersionTime(release.Version); err == nil && committed.After(release.Published) {
		release.Published = committed
	}
	return &registry.Listing{Releases: []registry.Release{release}}, nil
}

// A list is the reply to @v/list, which seldom has dates.
type list struct {
	registry.Listing
	lines      []registry.Span
	descending []int
}

func (l *list) edit(veil registry.Veil) (edits []registry.Edit) {
	for i, line := range l.lines {
		if veil.Marks[i] == registry.Hidden {
			edits = append(edits, registry.Edit{Span: line})
		}
	}
	return edits
}

// wanted names the versions that the go command could choose: the highest, and the last patches of
// the highest minor versions. To date them all would take a request for each.
func (l *list) wanted(marks []registry.Mark, tried []bool) (wanted []int) {
	unknown := func(i int) bool { return !tried[i] && l.Releases[i].Published.IsZero() }
	var heads []int
	line, top := "", true
	for _, i := range l.descending {
		version := l.Releases[i].Version
		if marks[i] != registry.Shown || len(heads) > topLines {
			continue
		}
		if release := semver.Prerelease(version) == ""; top || release && semver.MajorMinor(version) != line {
			heads, top = append(heads, i), false
			if release {
				line = semver.MajorMinor(version)
			}
		}
	}
	if wanted = slices.DeleteFunc(heads, func(i int) bool { return !unknown(i) }); len(wanted) == 0 {
		return nil
	}
	for _, i := range l.descending[slices.Index(l.descending, wanted[0]):] {
		if len(wanted) < topVersions+topLines && unknown(i) && !slices.Contains(wanted, i) {
			wanted = append(wanted, i)
		}
	}
	return wanted
}

// newest prefers a release to a prerelease, as the go command does.
func (l *list) newest(marks []registry.Mark, _ string) (newest string) {
	for _, i := range l.descending {
		if version := l.Releases[i].Version; marks[i] == registry.Shown && semver.Prerelease(version) == "" {
			return version
		} else if marks[i] == registry.Shown && newest == "" {
			newest = version
		}
	}
	return newest
}
