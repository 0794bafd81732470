package wire

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/lazy"
)

// maxLayers is how deep JSON in a string in JSON is followed. Codex running
// `gh api` makes two layers.
const maxLayers = 4

// Reveal undoes the escapes of any JSON in a tool's output, which a model reads
// straight through. Escapes in other text, such as source code, stay as they are.
func Reveal(text string) string { return reveal(text, maxLayers) }

func reveal(text string, layers int) string {
	if layers == 0 || !strings.Contains(text, `\`) {
		return text
	}
	var out strings.Builder
	if r, ok := wrappedJSON(text); ok {
		revealLines(&out, text[:r.Start], layers)
		revealStrings(&out, []byte(text[r.Start:r.End]), layers)
		text = text[r.End:]
	}
	revealLines(&out, text, layers)
	return out.String()
}

// wrappedJSON finds one valid value that fills text, or all but an agent's header and footer.
func wrappedJSON(text string) (Range, bool) {
	if strings.HasPrefix(text, `"`) && valid(text) {
		return Range{0, len(text)}, true
	}
	r := Range{strings.IndexAny(text, "{["), max(strings.LastIndexByte(text, '}'), strings.LastIndexByte(text, ']')) + 1}
	if r.Start < 0 || r.End <= r.Start {
		return r, false
	}
	// After "x = " it is a literal in a program.
	before := text[strings.LastIndexByte(text[:r.Start], '\n')+1 : r.Start]
	return r, (strings.TrimSpace(before) == "" || strings.HasSuffix(before, ": ")) && valid(text[r.Start:r.End])
}

func valid(text string) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Programs print an object at the start of a line or with no space after the colon. People do neither.
var printedObject = lazy.Regexp(`^\[?\{"[\w$@.-]+": |\{"[\w$@.-]+":[^ ]`)

// revealLines handles JSON that is one of several values, or that was cut short.
func revealLines(out *strings.Builder, text string, layers int) {
	for line := range strings.Lines(text) {
		if strings.Contains(line, `\`) && strings.Contains(line, `{"`) {
			if at := printedObject().FindStringIndex(line); at != nil {
				out.WriteString(line[:at[0]])
				revealStrings(out, []byte(line[at[0]:]), layers)
				continue
			}
		}
		out.WriteString(line)
	}
}

func revealStrings(out *strings.Builder, data []byte, layers int) {
	for len(data) > 0 {
		start := bytes.IndexByte(data, '"') + 1
		if start == 0 {
			start = len(data)
		}
		end := closingQuote(data, start)
		// Between strings too: a cut in the middle can leave the quotes out of step.
		out.WriteString(Unescape(data[:start]))
		text := reveal(Unescape(data[start:end]), layers-1)
		if strings.Contains(text, "\n") {
			out.WriteByte('\n') // so that a file's first line starts a line, as its others do
		}
		out.WriteString(text)
		if end == len(data) {
			return
		}
		out.WriteByte('"')
		data = data[end+1:]
	}
}
