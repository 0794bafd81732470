package llm

import (
	"strings"

	"drawbar/internal/lazy"
	"drawbar/internal/llm/marker"
	"drawbar/internal/llm/wire"
	"drawbar/internal/plain"
)

// MaxSource is how many characters a span's source is cut to.
const MaxSource = 240

type call struct {
	id, name, source string
	arguments        wire.Range
	inText           bool // the arguments are a part of a string
	kind             answering
}

// answering is the kind of call that a span is the result of.
type answering uint8

const (
	noCall       answering = iota
	realCall               // the model made it
	reportedCall           // a prompt tells of it, in words that any file could hold
)

// Call notes a tool call, so that its result can name the file, URL or command.
// The arguments are an object, JSON in a string, or a script.
func (it *Item) Call(id, name string, arguments *wire.Value) {
	it.Skip(arguments)
	c := call{id: id, name: name, kind: realCall}
	if c.inText = arguments.Kind() == wire.String; c.inText {
		c.source, c.arguments = brief(Source(name, arguments.Text())), arguments.Inside()
	} else if c.source = brief(sourceOf(name, arguments)); arguments != nil {
		c.arguments = arguments.Range
	}
	it.calls = append(it.calls, c)
}

// reportCall notes the call that a section tells of, and returns its source. text is the section's, and r its range.
func (it *Item) reportCall(s marker.Section, text string, r wire.Range) string {
	c := call{name: brief(s.CallOf), source: brief(Source(s.CallOf, s.Source)), inText: true, kind: reportedCall}
	if start := strings.Index(text, s.Source); start >= 0 {
		end := start + len(s.Source)
		raw := wire.RawOffsets(r.Of(it.raw), []int{start, end})
		c.arguments = wire.Range{Start: raw[start], End: raw[end]}.Shift(r.Start)
	}
	it.calls = append(it.calls, c)
	return c.source
}

// Subject returns the whole command, file, URL or search of a call, or "".
func Subject(tool, arguments string) string {
	if source := Source(tool, arguments); source != tool {
		return strings.Clone(strings.TrimPrefix(source, tool+" "))
	}
	return ""
}

// brief also copies, so that the cache holds on to no long text.
func brief(text string) string { return strings.Clone(plain.Clip(text, MaxSource)) }

// Folded names of arguments: those that are a source, and those that say what a tool was asked.
var (
	placeArguments   = []string{"command", "cmd", "commands", "filepath", "absolutepath", "notebookpath", "url", "uri"}
	subjectArguments = []string{"path", "dirpath", "query", "pattern", "skill", "name", "description", "prompt"}
)

func sourceOf(tool string, arguments *wire.Value) string {
	if place := firstOf(arguments, placeArguments); place != "" {
		return place
	}
	return strings.TrimSpace(tool + " " + firstOf(arguments, subjectArguments))
}

func firstOf(arguments *wire.Value, names []string) string {
	for _, name := range names {
		v := arguments.Find(name)
		words := []string{v.Text()}
		for _, word := range v.Children() {
			words = append(words, word.Text())
		}
		if text := strings.TrimSpace(strings.Join(words, " ")); text != "" {
			return text
		}
	}
	return ""
}

// Source returns the source of a call's result, before it is cut.
func Source(tool, arguments string) string {
	if v, err := wire.Parse([]byte(arguments)); err == nil {
		return sourceOf(tool, v)
	}
	return sourceOfScript(tool, arguments)
}

// A call of a tool in Codex's JavaScript, or a literal argument that names a place.
var scriptPart = lazy.Regexp(`\btools\.(\w+)|\b(?:cmd|command|url|ref_id|path|file_path)["']?\s*:\s*` +
	`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)")

// sourceOfScript lists the places that a script names, or failing those the tools that it calls.
func sourceOfScript(tool, script string) string {
	const enough = 8 << 10
	var places, tools []string
	for _, match := range scriptPart().FindAllStringSubmatch(script[:min(len(script), enough)], -1) {
		if literal := match[2]; literal != "" {
			literal = strings.ReplaceAll(literal[1:len(literal)-1], `\'`, `'`)
			places = append(places, wire.Unescape([]byte(literal)))
		} else {
			tools = append(tools, match[1])
		}
	}
	switch {
	case places != nil:
		return strings.Join(places, "; ")
	case tools != nil:
		return strings.Join(tools, "; ")
	}
	return tool
}

// A pairing finds the calls that the results of one request answer, in the order of the history.
// Calls are numbered from 1.
type pairing struct {
	byID   map[string]int
	byName map[callName][]int // of calls with no id, oldest first
}

type callName struct {
	kind answering
	name string
}

func (p *pairing) add(c *call, number int) {
	if c.id != "" {
		p.byID[c.id] = number
	} else {
		key := callName{c.kind, c.name}
		p.byName[key] = append(p.byName[key], number)
	}
}

// answered returns the number of the call that a result answers, or 0.
func (p *pairing) answered(s *span) int {
	if number, ok := p.byID[s.Call]; ok {
		return number
	}
	key := callName{s.answers, s.Tool}
	waiting := p.byName[key]
	if len(waiting) == 0 {
		return 0
	}
	p.byName[key] = waiting[1:]
	return waiting[0]
}
