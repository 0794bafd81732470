// Package plain keeps outside text as text. What it returns cannot move a
// terminal's cursor, reorder a line or hide a character from the reader.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// A longer run of invisible characters is counted, or it would push the rest out of view.
const longestRun = 8

// Line returns text as one line, with every control or invisible character escaped.
func Line(text string) string {
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case visible(r):
			b.WriteRune(r)
		default:
			run := text[:len(text)-len(strings.TrimLeftFunc(text, hidden))]
			if count := utf8.RuneCountInString(run); count > longestRun {
				fmt.Fprintf(&b, "<U+%04X and %d more invisible>", r, count-1)
				size = len(run)
			} else {
				fmt.Fprintf(&b, "<U+%04X>", r)
			}
		}
		text = text[size:]
	}
	return b.String()
}

// Lines splits text at its line ends and makes each part a [Line], with tabs as spaces.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		lines = append(lines, Line(strings.ReplaceAll(line, "\t", "    ")))
	}
	return lines
}

// Quote returns text as a [Line] in double quotes that it cannot close.
func Quote(text string) string {
	return `"` + Line(quoteEscaper.Replace(text)) + `"`
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Clip returns text in at most limit characters, the last an ellipsis if it was cut.
func Clip(text string, limit int) string {
	count, cut := 0, 0
	for i := range text {
		if count == limit {
			return text[:cut] + "…"
		}
		count, cut = count+1, i
	}
	return text
}

// Count returns a number with its noun, whose plural takes an s.
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// JSON escapes what encoding/json leaves as it is: DEL, C1 controls and invisible
// characters. The result decodes to the same value.
func JSON(encoded []byte) string {
	var b strings.Builder
	for _, r := range string(encoded) {
		if r <= '~' || visible(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

func hidden(r rune) bool { return !visible(r) && r != '\n' && r != '\r' && r != '\t' }

func visible(r rune) bool {
	return unicode.IsPrint(r) &&
		(r < utf8.RuneSelf || !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector))
}
