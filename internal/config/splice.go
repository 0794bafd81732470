package config

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"drawbar/internal/lazy"
)

// A document is a file's text and what it parses to. Its methods return edited text, and change no other character.
type document struct {
	text []byte
	root *value
}

// find follows keys as far as the file has them, and returns those that are left.
func (v *value) find(keys []string) (*value, []string) {
	for len(keys) > 0 && v.byKey[keys[0]] != nil {
		v, keys = v.byKey[keys[0]], keys[1:]
	}
	return v, keys
}

func (d document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (d document) replace(start, end int, with string) []byte {
	return slices.Concat(d.text[:start], []byte(with), d.text[end:])
}

func (d document) insert(at int, addition string) []byte { return d.replace(at, at, addition) }

// put sets a key to a value in TOML's spelling. If the key is there, its value must be a scalar.
func (d document) put(keys []string, literal string) []byte {
	v, missing := d.root.find(keys)
	pair := func(keys []string) string { return dottedKey(keys) + " = " + literal }
	switch {
	case len(missing) == 0:
		return d.replace(v.scalar.start, v.scalar.end, literal)
	case v.form == inline && len(v.items) == 0:
		return d.insert(v.opened, " "+pair(missing)+" ")
	case v.form == inline:
		return d.insert(v.opened, " "+pair(missing)+",")
	case v.form == dotted:
		first := v.pair.start
		for ; v.form == dotted; v = v.parent {
			missing = slices.Insert(slices.Clone(missing), 0, v.key)
		}
		if v.form == inline {
			return d.insert(first, pair(missing)+", ")
		}
		return d.insert(first, pair(missing)+d.newline()+d.indent(first))
	case v.form == headed && len(missing) == 1:
		indent := ""
		if len(v.items) > 0 {
			indent = d.indent(v.items[0].pair.start)
		}
		return d.addLine(v.opened, indent+pair(missing))
	}
	last := len(keys) - 1
	table := "[" + dottedKey(keys[:last]) + "]" + d.newline() + pair(keys[last:])
	if len(d.text) == 0 {
		return []byte(table + d.newline())
	}
	return d.addLine(len(d.text)-1, d.newline()+table)
}

// addLine adds a line below the one that holds the offset.
func (d document) addLine(offset int, line string) []byte {
	if end := bytes.IndexByte(d.text[offset:], '\n'); end >= 0 {
		return d.insert(offset+end+1, line+d.newline())
	}
	return d.insert(len(d.text), d.newline()+line+d.newline())
}

// indent returns what is before the offset on its line, if that is blank.
func (d document) indent(offset int) string {
	before := string(d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1 : offset])
	if strings.Trim(before, " \t") != "" {
		return ""
	}
	return before
}

var (
	commaAfter  = lazy.Regexp(`^((?:\s|#[^\n]*\n)*),[ \t]*`)
	commaBefore = lazy.Regexp(`,[ \t]*$`)
	blanks      = lazy.Regexp(`^[ \t]*(\r?\n|$)?`)
	listOpening = lazy.Regexp(`^[^\[]*\[(?:([ \t]*(?:#[^\n]*)?\r?\n)([ \t]*))?`)
)

// remove takes a key out, and its line unless that holds more, such as a comment.
func (d document) remove(keys []string) []byte {
	v, missing := d.root.find(keys)
	if len(missing) > 0 {
		return d.text
	}
	start, end := v.pair.start, v.pair.end
	if comma := commaAfter().FindSubmatchIndex(d.text[end:]); comma != nil {
		d.text = d.replace(end+comma[3], end+comma[1], "")
	} else if comma := commaBefore().FindIndex(d.text[:start]); comma != nil {
		return d.replace(comma[0], end, "")
	}
	after := blanks().FindSubmatch(d.text[end:])
	switch lineStart := start - len(d.indent(start)); {
	case after[1] == nil:
		end += len(after[0])
	case lineStart == 0 || d.text[lineStart-1] == '\n':
		start, end = lineStart, end+len(after[0])
	}
	return d.replace(start, end, "")
}

// prepend makes an item the first of a list.
func (d document) prepend(list *value, item string) []byte {
	opening := listOpening().FindSubmatch(d.text[list.keyEnd:])
	switch {
	case opening[1] != nil: // one item a line
		item += "," + d.newline() + string(opening[2])
	case len(list.items) > 0:
		item += ", "
	}
	return d.insert(list.keyEnd+len(opening[0]), item)
}

func dottedKey(keys []string) string {
	spelt := slices.Clone(keys)
	for i, key := range keys {
		if strings.ContainsFunc(key, notInBareKey) {
			spelt[i] = strconv.Quote(key)
		}
	}
	return strings.Join(spelt, ".")
}
