package pypi

import (
	"bytes"
	"errors"
	"html"
	"net/url"
	"strings"

	"drawbar/internal/service/registry"
)

// An anchor is where a file's link is in a page of PEP 503.
type anchor struct {
	registry.Span // with its text
	yanked        bool
}

func parseHTML(content []byte) (*registry.Listing, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF"))), []byte("<")) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it is neither JSON nor HTML in UTF-8")
	}
	likely := min(bytes.Count(content, []byte("<a ")), registry.MaxItems)
	listing, anchors := &registry.Listing{Releases: make([]registry.Release, 0, likely)}, make([]anchor, 0, likely)
	open := false
	err := eachTag(content, func(t *tag) error {
		switch {
		case t.is("/a") && open:
			anchors[len(anchors)-1].End = t.End
		case t.is("base") && listing.Base == "":
			listing.Base = t.link
		case t.is("a") && len(anchors) == registry.MaxItems:
			return registry.ErrTooMany
		case t.is("a") && t.link != "":
			file := fileOf(t.link)
			_, version, _ := splitFile(file)
			listing.Releases = append(listing.Releases, registry.Release{Version: version, File: file, URL: t.link, Published: registry.ParseTime(t.date)})
			anchors = append(anchors, anchor{t.Span, t.yanked})
		}
		open = t.is("a") && t.link != ""
		return nil
	})
	if err != nil {
		return nil, err
	}
	listing.Edit = func(veil registry.Veil) (edits []registry.Edit) {
		for i, fate := range fatesOf(listing.Releases, veil) {
			if a := anchors[i]; fate == yanked && !a.yanked {
				afterName := registry.Span{Start: a.Start + len("<a"), End: a.Start + len("<a")}
				edits = append(edits, registry.Edit{Span: afterName, With: []byte(` data-yanked="` + html.EscapeString(veil.Why(i)) + `"`)})
			} else if fate == dropped {
				edits = append(edits, registry.Edit{Span: a.Span})
			}
		}
		return edits
	}
	return listing, nil
}

func fileOf(link string) string {
	link, _, _ = strings.Cut(link, "#")
	link, _, _ = strings.Cut(link, "?")
	link = link[strings.LastIndexByte(link, '/')+1:]
	if file, err := url.PathUnescape(link); err == nil {
		return file
	}
	return link
}
