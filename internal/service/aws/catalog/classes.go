package catalog

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"drawbar/internal/flow"
)

//go:embed classes.txt
var classesText string

var classes = sync.OnceValue(func() *classList {
	list, err := parseClasses(classesText)
	if err != nil {
		panic(fmt.Errorf("read the built-in AWS classes: %w", err))
	}
	return list
})

var effects = map[string]flow.Effect{"read": flow.Read, "write": flow.Write, "destructive": flow.Destructive}

type classList struct {
	verbs     map[string]flow.Effect
	overrides map[string][]override // by API, or "*"
	rules     map[[2]string][]Rule  // by API and operation
}

type override struct {
	pattern string
	effect  flow.Effect
}

func (o override) matches(name string) bool {
	start, _, wild := strings.Cut(o.pattern, "*")
	if !wild || !strings.HasPrefix(name, start) {
		return name == o.pattern
	}
	matched, _ := path.Match(o.pattern, name) // a test finds a pattern that matches nothing
	return matched
}

// parseClasses reads the format that the top of classes.txt describes.
func parseClasses(text string) (*classList, error) {
	list := &classList{verbs: map[string]flow.Effect{}, overrides: map[string][]override{}, rules: map[[2]string][]Rule{}}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 0 && !list.add(fields) {
			return nil, fmt.Errorf("line %d: %q is not a list of verbs, an override or a rule", i+1, strings.TrimSpace(line))
		}
	}
	return list, nil
}

func (c *classList) add(fields []string) bool {
	if len(fields) < 3 {
		return false
	}
	kind, api, names := fields[0], fields[1], fields[2:]
	if kind == "when" || kind == "sql" {
		key := [2]string{api, names[0]}
		for _, text := range names[1:] {
			c.rules[key] = append(c.rules[key], parseRule(text, kind == "sql"))
		}
		return len(names) > 1
	}
	effect, ok := effects[kind]
	for _, name := range names {
		if api == "verbs" {
			c.verbs[name] = effect
		} else {
			c.overrides[api] = append(c.overrides[api], override{name, effect})
		}
	}
	return ok
}

func (c *classList) of(api, name string) (flow.Effect, []Rule) {
	rules := c.rules[[2]string{api, name}]
	for _, overrides := range [][]override{c.overrides[api], c.overrides["*"]} {
		for _, o := range overrides {
			if o.matches(name) {
				return o.effect, rules
			}
		}
	}
	if effect, ok := c.verbs[verb(name)]; ok {
		return effect, rules
	}
	return flow.Write, rules
}

// verb returns the first word of name that says what is done.
func verb(name string) string {
	for name != "" {
		end := 1 + strings.IndexFunc(name[1:]+"A", unicode.IsUpper)
		if !slices.Contains([]string{"Batch", "Bulk", "Admin", "Transact"}, name[:end]) {
			return name[:end]
		}
		name = name[end:]
	}
	return ""
}

// Guess classes a call that is not in the table by its text: it is destructive
// if a word starts with a destructive verb, in any case, and otherwise a write.
func Guess(text string) flow.Effect {
	var starts []int
	previous := ' '
	for i, r := range text {
		if unicode.IsLetter(r) && (!unicode.IsLetter(previous) || unicode.IsUpper(r) && unicode.IsLower(previous)) {
			starts = append(starts, i)
		}
		previous = r
	}
	for word, effect := range classes().verbs {
		begins := func(i int) bool { return strings.EqualFold(text[i:min(i+len(word), len(text))], word) }
		if effect == flow.Destructive && slices.ContainsFunc(starts, begins) {
			return flow.Destructive
		}
	}
	return flow.Write
}
