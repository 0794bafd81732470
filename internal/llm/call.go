package llm

import (
	"regexp"
	"strings"

	"drawbar/internal/llm/wire"
	"drawbar/internal/plain"
)

const maxSource = 240 // characters

type call struct{ id, name, source string }

// Call notes a tool call, so that its result can name the file, URL or command.
// The arguments are an object, JSON in a string, or a script.
func (it *Item) Call(id, name string, arguments *wire.Value) {
	it.Skip(arguments)
	if arguments.Kind() == wire.String {
		it.addCall(id, name, sourceOfText(name, arguments.Text()))
	} else {
		it.addCall(id, name, sourceOf(name, arguments))
	}
}

func (it *Item) addCall(id, name, source string) {
	it.calls = append(it.calls, call{id, brief(name), brief(source)})
}

// brief also copies, so that the cache holds on to no long text.
func brief(text string) string { return strings.Clone(plain.Clip(text, maxSource)) }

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

func sourceOfText(tool, arguments string) string {
	if v, err := wire.Parse([]byte(arguments)); err == nil {
		return sourceOf(tool, v)
	}
	return sourceOfScript(tool, arguments)
}

// A call of a tool in Codex's JavaScript, or a literal argument that names a place.
var scriptPart = regexp.MustCompile(`\btools\.(\w+)|\b(?:cmd|command|url|ref_id|path|file_path)["']?\s*:\s*` +
	`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)")

// sourceOfScript lists the places that a script names, or failing those the tools that it calls.
func sourceOfScript(tool, script string) string {
	const enough = 8 << 10
	var places, tools []string
	for _, match := range scriptPart.FindAllStringSubmatch(script[:min(len(script), enough)], -1) {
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

// calls pairs the results of one request with their calls, in the order of the history.
type calls struct {
	byID   map[string]string
	byName map[string][]string // of calls with no id, oldest first
}

func (c *calls) add(made call) {
	if c.byID == nil {
		c.byID, c.byName = map[string]string{}, map[string][]string{}
	}
	if made.id != "" {
		c.byID[made.id] = made.source
	} else {
		c.byName[made.name] = append(c.byName[made.name], made.source)
	}
}

// answered returns the source of the call that a result answers, or "".
func (c *calls) answered(id, name string) string {
	if source, ok := c.byID[id]; ok {
		return source
	}
	waiting := c.byName[name]
	if len(waiting) == 0 {
		return ""
	}
	c.byName[name] = waiting[1:]
	return waiting[0]
}
