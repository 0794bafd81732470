package pypi

import (
	"bytes"
	"errors"
	"slices"

	"drawbar/internal/service/registry"
)

// A page is a listing in one of the JSON forms, and where its parts are.
type page struct {
	registry.Listing
	content []byte

	files    []registry.Item // the simple API's, one for each release
	yanked   []registry.Span // the value of each one's "yanked", or nothing
	versions []registry.Item // PEP 700
	listed   []string        // what each of those says

	older olderPage
}

var (
	pageKeys = []string{"files", "versions", "info", "releases", "urls"}
	fileKeys = []string{"filename", "url", "upload-time", "upload_time_iso_8601", "upload_time", "yanked"}
)

// Parse implements [registry.Format].
func (Format) Parse(_ registry.Route, content []byte) (*registry.Listing, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		return parseHTML(content)
	}
	p, j := &page{content: content}, registry.NewJSON(content)
	likely := min(bytes.Count(content, []byte(`"filename"`)), registry.MaxItems)
	p.Releases, p.yanked = make([]registry.Release, 0, likely), make([]registry.Span, 0, likely)
	simple, older := false, false
	j.Fields(pageKeys, func(key string) {
		switch key {
		case "files":
			simple, p.files = true, j.Array(func() { p.readFile(j, "") })
		case "versions":
			p.versions = j.Array(func() { p.listed = append(p.listed, j.Text()) })
		default:
			older = older || key != "info"
			p.readOlder(j, key)
		}
	})
	if err := j.End(); err != nil {
		return nil, err
	}
	switch {
	case simple == older:
		return nil, errors.New("it is not one list of files")
	case len(p.Releases) > registry.MaxItems:
		return nil, registry.ErrTooMany
	case simple:
		p.Edit = p.edit
	default:
		p.alignURLs()
		p.Edit = p.editOlder
	}
	return &p.Listing, nil
}

func (p *page) readFile(j *registry.JSON, version string) {
	if len(p.Releases) > registry.MaxItems {
		return
	}
	var release registry.Release
	var yanked registry.Span
	j.Fields(fileKeys, func(key string) {
		switch key {
		case "filename":
			release.File = j.Text()
		case "url":
			release.URL = j.Text()
		case "yanked":
			yanked = j.Span(func() {})
		default:
			if date := registry.ParseTime(j.Text()); date.After(release.Published) {
				release.Published = date
			}
		}
	})
	if release.Version = version; version == "" {
		_, release.Version, _ = splitFile(release.File)
	}
	p.Releases, p.yanked = append(p.Releases, release), append(p.yanked, yanked)
}

func (p *page) edit(veil registry.Veil) (edits []registry.Edit) {
	fates := fatesOf(p.Releases, veil)
	gone := emptied(p.Releases, func(i int) bool { return fates[i] == dropped })
	for i := range p.Releases {
		if end := p.files[i].End - 1; fates[i] == yanked && p.yanked[i].End > 0 {
			edits = append(edits, registry.Edit{Span: p.yanked[i], With: registry.Quote(veil.Why(i))})
		} else if fates[i] == yanked {
			edits = append(edits, registry.Edit{Span: registry.Span{Start: end, End: end}, With: append([]byte(`,"yanked":`), registry.Quote(veil.Why(i))...)})
		}
	}
	return slices.Concat(edits,
		registry.Drop(p.files, func(i int) bool { return fates[i] == dropped }),
		registry.Drop(p.versions, func(i int) bool { return gone[p.listed[i]] }))
}

// A fate is how a file is kept from an installer.
type fate int

const (
	stays fate = iota
	dropped
	// An installer takes a yanked file only when it is asked for that very version (PEP 592).
	// It then prints our reason, where it would otherwise say that there is no such version.
	yanked
)

func fatesOf(releases []registry.Release, veil registry.Veil) []fate {
	fates, gone := make([]fate, len(releases)), emptied(releases, func(i int) bool { return veil.Marks[i] == registry.Hidden })
	explains := registry.From(veil.Request, "pip/", "uv/")
	if explains && !slices.Contains(veil.Marks, registry.Shown) && !slices.Contains(veil.Marks, registry.Pinned) {
		return fates // these say nothing of an empty page, but print why a download was refused
	}
	for i, release := range releases {
		switch {
		case veil.Marks[i] != registry.Hidden:
		case explains && gone[release.Version] && release.Version != "":
			fates[i] = yanked
		default:
			fates[i] = dropped
		}
	}
	return fates
}

// emptied returns the versions that lose every file.
func emptied(releases []registry.Release, lost func(i int) bool) map[string]bool {
	versions := map[string]bool{}
	for i, release := range releases {
		if lost(i) {
			versions[release.Version] = true
		}
	}
	for i, release := range releases {
		if !lost(i) {
			delete(versions, release.Version)
		}
	}
	return versions
}
