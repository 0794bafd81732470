package sse

import (
	"cmp"
	"errors"
	"iter"
	"strings"
	"unicode"
)

const byteOrderMark = "\ufeff"

// An Event is some lines of a stream.
type Event struct {
	Raw  string
	Name string // of its last "event" line
	Data string // of its "data" lines, joined by LF
	// Cut says that the stream ended before the blank line. The standard drops
	// such an event, but many clients act on it.
	Cut bool

	mark string // the byte order mark that Raw starts with, if any
}

var errIndented = errors.New("a data line is indented, so clients would read it in different ways")

func (e *Event) parse(first bool) error {
	if first && strings.HasPrefix(e.Raw, byteOrderMark) {
		e.mark = byteOrderMark
	}
	var joined strings.Builder
	count := 0
	for line := range lines(e.Raw[len(e.mark):]) {
		switch name, value := field(line); {
		case name == "event":
			e.Name = value
		case name == "data":
			if count++; count == 1 {
				e.Data = value
				continue
			}
			if count == 2 {
				joined.WriteString(e.Data)
			}
			joined.WriteByte('\n')
			joined.WriteString(value)
			e.Data = joined.String()
		case strings.TrimLeftFunc(name, isSpace) == "data": // Google's SDK reads it
			return errIndented
		}
	}
	return nil
}

// isSpace includes all that JavaScript trims.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func field(line string) (name, value string) {
	name, value, _ = strings.Cut(line, ":")
	return name, strings.TrimPrefix(value, " ")
}

// lines yields each line and its ending.
func lines(text string) iter.Seq2[string, string] {
	return func(yield func(line, ending string) bool) {
		for text != "" {
			end, next := len(text), len(text)
			if i := strings.IndexAny(text, "\r\n"); i >= 0 {
				if end, next = i, i+1; strings.HasPrefix(text[i:], "\r\n") {
					next++
				}
			}
			if !yield(text[:end], text[end:next]) {
				return
			}
			text = text[next:]
		}
	}
}

// With returns Raw with other values in its "event" and "data" lines. Every other
// line stays as it is. The name must be one line.
func (e Event) With(name, data string) string {
	var out strings.Builder
	out.WriteString(e.mark)
	written := false
	for line, ending := range lines(e.Raw[len(e.mark):]) {
		switch key, _ := field(line); {
		case key == "event" && name != e.Name:
			out.WriteString("event: " + name + ending)
		case key != "data":
			out.WriteString(line + ending)
		case !written:
			written = true
			out.WriteString(dataLines(data, cmp.Or(ending, "\n")) + ending)
		}
	}
	return out.String()
}

// Format returns a new event. Its name, which may be empty, must be one line.
func Format(name, data string) string {
	if name != "" {
		name = "event: " + name + "\n"
	}
	return name + dataLines(data, "\n") + "\n\n"
}

var toLF = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func dataLines(data, ending string) string {
	if strings.Contains(data, "\r") {
		data = toLF.Replace(data)
	}
	return "data: " + strings.ReplaceAll(data, "\n", ending+"data: ")
}
