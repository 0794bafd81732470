package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

func (l *loader) toolFields(e *tool.Entry) []field {
	return []field{
		{"mode", into(&e.Mode, oneOf(tool.Allow, tool.Ask, tool.Deny))},
		{"labels", into(&e.Labels, labels)},
		{"allow_args", into(&e.Args, allowedArgs)},
		{"quarantine", func(v *value) error { return l.setQuarantine(v, e) }},
	}
}

// setTools changes an outer table's entry for the same name key by key.
func (l *loader) setTools(v *value) error {
	entries := &l.settings.Rules.Tools.Entries
	places, lines := map[string]int{}, map[string]int{}
	for i, e := range *entries {
		places[tool.FoldName(e.Name)] = i
	}
	return eachKey(v, func(item *value) error {
		if item.kind != unstable.Table {
			return item.want("a table").withHint("a tool's keys go below its name, as in [tools.send_email]")
		}
		name, err := toolName(item, item.key)
		if err != nil {
			return err
		}
		folded := tool.FoldName(name)
		if line, ok := lines[folded]; ok {
			return item.problem("line %d names the same tool", line).withHint("letter case and punctuation make no difference: merge the two")
		}
		lines[folded] = item.line
		i, ok := places[folded]
		if !ok {
			i, *entries = len(*entries), append(*entries, tool.Entry{Name: name})
		}
		return l.setFields(item, l.toolFields(&(*entries)[i]))
	})
}

// toolName refuses a name that no tool has, since a rule under it would never apply.
func toolName(v *value, written string) (string, error) {
	name := strings.TrimSpace(written)
	odd := func(r rune) bool { return notInBareKey(r) && !strings.ContainsRune("*.:/@~%", r) }
	if name == "" || strings.ContainsFunc(name, odd) {
		return "", v.problem("%s is not the name of a tool", strconv.QuoteToASCII(written)).
			withHint(`write one name, such as "Bash" or "mcp__github__*"; its arguments go in allow_args`)
	}
	return name, nil
}

func labels(v *value) (*flow.Labels, error) {
	all := flow.Untrusted | flow.Private | flow.Outward
	names, err := listOf(oneOf(all.Names()...))(v)
	var set flow.Labels
	for _, name := range names {
		set |= 1 << slices.Index(all.Names(), name)
	}
	return &set, err
}

func allowedArgs(v *value) (tool.Args, error) {
	return arguments(v, "", func(v *value, key string) (tool.Arg, error) {
		patterns, err := listOf(scalarText)(v)
		if err != nil {
			return tool.Arg{}, err
		}
		arg, err := tool.Allowing(key, patterns...)
		if err != nil {
			return arg, v.problem("%v", err)
		}
		return arg, nil
	})
}

// arguments reads a table of arguments, in which a table stands for nested ones.
func arguments(v *value, prefix string, read func(v *value, key string) (tool.Arg, error)) (args tool.Args, err error) {
	err = eachKey(v, func(item *value) error {
		if item.kind == unstable.Table && len(item.items) > 0 {
			nested, err := arguments(item, prefix+item.key+".", read)
			args = append(args, nested...)
			return err
		}
		arg, err := read(item, prefix+item.key)
		args = append(args, arg)
		return err
	})
	return args, err
}

// scalarText returns a string's text, or a number, true or false as JSON spells it.
func scalarText(v *value) (string, error) {
	switch v.kind {
	case unstable.String, unstable.Bool:
		return v.text, nil
	case unstable.Integer:
		n, err := strconv.ParseInt(v.text, 0, 64)
		return strconv.FormatInt(n, 10), err
	case unstable.Float:
		if !strings.Contains(v.text, "n") { // nan and inf
			return strings.TrimPrefix(strings.ReplaceAll(v.text, "_", ""), "+"), nil
		}
	}
	return "", v.want("text in quotes, a number, true or false")
}

func (l *loader) pathPatterns(v *value) (tool.Paths, error) {
	patterns, err := listOf(l.pathPattern)(v)
	if err != nil {
		return tool.Paths{}, err
	}
	rules := &l.settings.Rules.Tools
	rules.Home, rules.Workspace = l.home, l.workspace
	paths, err := tool.NewPaths(patterns...)
	if err != nil {
		return paths, v.problem("%v", err)
	}
	return paths, nil
}

func (l *loader) pathPattern(v *value) (string, error) {
	written, err := text(v, `a path or a pattern, such as "customers/*.csv"`)
	if err != nil {
		return "", err
	}
	pattern, excepted := strings.CutPrefix(strings.TrimSpace(written), "!")
	if strings.HasPrefix(pattern, "$") || strings.ContainsAny(pattern, `{\`) {
		err = errors.New(quote(pattern) + ` has a variable, braces or a backslash; only "~" and "*" are expanded`)
	} else {
		pattern, err = expandHome(pattern, l.home)
	}
	if err != nil {
		return "", v.problem("%v", err)
	}
	if excepted {
		return "!" + pattern, nil
	}
	return pattern, nil
}
