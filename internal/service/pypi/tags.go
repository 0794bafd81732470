package pypi

import (
	"bytes"
	"errors"
	"html"

	"drawbar/internal/service/registry"
)

const space = " \t\r\n\f"

var errCutShort = errors.New("its HTML is cut short")

// A tag is a start or an end tag, with the attributes that an index uses.
type tag struct {
	registry.Span
	name       []byte // with the slash of an end tag
	link, date string
	yanked     bool
}

func (t *tag) is(name string) bool { return is(t.name, name) }

func is(word []byte, name string) bool {
	return len(word) == len(name) && bytes.EqualFold(word, []byte(name))
}

// eachTag finds tags as pip does: anywhere but in a comment, a script or a style. A general
// tokenizer takes five times as long, and an index's page can hold 30 MB.
func eachTag(page []byte, visit func(*tag) error) error {
	var t tag
	within := "" // the end tag of the script or style
	for at := 0; ; {
		skipped := bytes.IndexByte(page[at:], '<')
		if skipped < 0 {
			return nil
		}
		t = tag{Span: registry.Span{Start: at + skipped}}
		rest := page[t.Start+1:]
		if within == "" && bytes.HasPrefix(rest, []byte("!--")) {
			_, after, ok := bytes.Cut(rest[1:], []byte("-->"))
			if at = len(page) - len(after); !ok {
				return errCutShort
			}
			continue
		}
		name := bytes.TrimPrefix(rest, []byte("/"))
		if len(name) == 0 || name[0]|0x20 < 'a' || name[0]|0x20 > 'z' || within != "" && !is(rest[:min(len(rest), len(within))], within) {
			at = t.Start + 1
			continue
		}
		t.name = rest[:len(rest)-len(name)+until(name, '/')]
		rest, ok := t.readAttributes(rest[len(t.name):])
		if !ok {
			return errCutShort
		}
		at, t.End, within = len(page)-len(rest), len(page)-len(rest), ""
		if t.is("script") || t.is("style") {
			within = "/" + string(t.name)
		}
		if err := visit(&t); err != nil {
			return err
		}
	}
}

// readAttributes returns what follows the tag. Of a repeated attribute pip takes the last.
func (t *tag) readAttributes(text []byte) (rest []byte, ok bool) {
	for {
		if text = bytes.TrimLeft(text, space+"/"); len(text) == 0 || text[0] == '>' {
			return text[min(1, len(text)):], len(text) > 0
		}
		key := text[:1+until(text[1:], '=')]
		var value []byte
		if text = bytes.TrimLeft(text[len(key):], space); len(text) > 0 && text[0] == '=' {
			if text = bytes.TrimLeft(text[1:], space); len(text) > 0 && (text[0] == '"' || text[0] == '\'') {
				value, text, _ = bytes.Cut(text[1:], text[:1])
			} else {
				value = text[:until(text, '>')]
				text = text[len(value):]
			}
		}
		switch {
		case is(key, "href"):
			t.link = html.UnescapeString(string(value))
		case is(key, "data-upload-time"):
			t.date = html.UnescapeString(string(value))
		case is(key, "data-yanked"):
			t.yanked = true
		}
	}
}

// until returns the length of the word that text starts with, which end or the tag's end also ends.
func until(text []byte, end byte) int {
	for i, c := range text {
		if c == end || c == '>' || c == ' ' || c >= '\t' && c <= '\r' && c != '\v' {
			return i
		}
	}
	return len(text)
}
