package pypi

import (
	"bytes"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/html"

	"drawbar/internal/service/registry"
)

// An anchor is where a file's link is in a page of PEP 503.
type anchor struct {
	registry.Span     // with its text
	tagEnd        int // where its start tag ends
	yanked        bool
}

func parseHTML(content []byte) (*registry.Listing, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix(content, []byte("\uFEFF"))), []byte("<")) || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it is neither JSON nor HTML in UTF-8")
	}
	listing, tokens := new(registry.Listing), html.NewTokenizer(bytes.NewReader(content))
	var anchors []anchor
	open, at := false, 0
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		start := at
		at += len(tokens.Raw())
		name, more := tokens.TagName()
		switch tag := string(name); {
		case tag == "a" && kind == html.EndTagToken:
			if open {
				anchors[len(anchors)-1].End, open = at, false
			}
		case tag == "base" && listing.Base == "":
			listing.Base, _, _ = readAttributes(tokens, more)
		case tag == "a":
			link, date, yanked := readAttributes(tokens, more)
			if open = link != ""; !open {
				continue
			}
			if len(anchors) == registry.MaxItems {
				return nil, registry.ErrTooMany
			}
			file := fileOf(link)
			listing.Releases = append(listing.Releases, registry.Release{
				Version: fileRoute(file).Version, File: file, URL: link, Published: registry.ParseTime(date),
			})
			anchors = append(anchors, anchor{registry.Span{Start: start, End: at}, at, yanked})
		case tag != "script" && tag != "style":
			tokens.NextIsNotRawText() // pip's parser finds links in a title or a noscript too
		}
	}
	if open && !bytes.Contains(content[anchors[len(anchors)-1].tagEnd:], []byte(">")) || len(tokens.Raw()) > 0 {
		return nil, errors.New("its HTML is cut short")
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

// readAttributes takes the last of a repeated attribute, as pip does.
func readAttributes(tokens *html.Tokenizer, more bool) (link, date string, yanked bool) {
	for more {
		var key, value []byte
		switch key, value, more = tokens.TagAttr(); string(key) {
		case "href":
			link = string(value)
		case "data-upload-time":
			date = string(value)
		case "data-yanked":
			yanked = true
		}
	}
	return link, date, yanked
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
