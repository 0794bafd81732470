package redact

import (
	"path"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
	"drawbar/internal/redact/shell"
)

// The agents' arguments, folded as by package wire.
var (
	fileArguments    = []string{"filepath", "absolutepath", "notebookpath", "path"}
	folderArguments  = []string{"workdir", "dirpath", "directory", "cwd"}
	contentArguments = []string{"content", "newstring", "newsource"}
	patchArguments   = []string{"input", "patch", "patchtext"}
	// These are for a person or another model to read, so their placeholders stay.
	proseArguments = []string{"description", "instruction", "justification"}
)

// An object is the JSON arguments of one call.
type object struct {
	*restoring
	flow.ToolCall
	marked map[*wire.Value][]mark
	places []place
}

type place struct {
	wire.Range
	text  string
	marks []mark
}

func (j *restoring) object(call flow.ToolCall, use Use) ([]byte, error) {
	root, err := wire.Parse(call.Arguments)
	if err != nil {
		return nil, err
	}
	o := &object{restoring: j, ToolCall: call, marked: map[*wire.Value][]mark{}}
	for _, member := range root.Children() {
		if use == Elsewhere || !slices.Contains(proseArguments, member.Name) {
			o.collect(member)
		}
	}
	root.Get("") // notes twin keys, such as file_path and filePath
	if len(o.places) > 0 && root.Ambiguity() == nil {
		o.judge(root, use)
	}
	var out []byte
	done := 0
	for _, p := range o.places {
		out = append(append(out, call.Arguments[done:p.Start]...), wire.Escape(filled(p.text, p.marks))...)
		done = p.End
	}
	return append(out, call.Arguments[done:]...), nil
}

func (o *object) collect(v *wire.Value) {
	if v.Key.End > 0 {
		o.note(v.Key.Inside())
	}
	if v.Kind() == wire.String {
		o.marked[v] = o.note(v.Inside())
	}
	for _, child := range v.Children() {
		o.collect(child)
	}
}

func (o *object) note(at wire.Range) []mark {
	text := wire.Unescape(at.Of(o.Arguments))
	marks := o.marks(text)
	if marks != nil {
		o.places = append(o.places, place{at, text, marks})
	}
	return marks
}

func (o *object) judge(root *wire.Value, use Use) {
	switch use {
	case Reads:
		o.searchFor(root)
	case Edits:
		o.edit(root)
	case Shell:
		o.run(root)
	case Script:
		for _, v := range root.Children() {
			if len(root.Children()) == 1 {
				o.script(v.Text(), o.marked[v])
			}
		}
	default:
		// A whole value is right as it is. In a URL or a query, it may need more than JSON's escapes.
		for _, p := range o.places {
			p.marks[0].quoted = len(p.text) == placeholderSize
		}
	}
}

func (o *object) searchFor(root *wire.Value) {
	if !slices.Contains(searchTools, o.Name) {
		return
	}
	fixed := root.Find("fixedstrings")
	for _, m := range o.marked[root.Find("pattern")] {
		if fixed == nil || string(fixed.Of(o.Arguments)) != "true" {
			m.spelling = shell.Escape(m.spelling, shell.Extended)
		}
		m.cleared, m.quoted = true, true
	}
}

// only returns the text of the one argument that has any of the names. It reports false if there are several.
func only(v *wire.Value, names []string) (text string, ok bool) {
	for _, name := range names {
		if member := v.Find(name); member != nil {
			if text != "" {
				return "", false
			}
			text = member.Text()
		}
	}
	return text, true
}

func (o *object) edit(root *wire.Value) {
	name, ok := only(root, fileArguments)
	if !ok {
		return
	}
	if name == "" {
		for _, argument := range patchArguments {
			o.patch("", root.Find(argument).Text(), o.marked[root.Find(argument)])
		}
		return
	}
	file := o.resolve("", name)
	for _, change := range append([]*wire.Value{root}, root.Find("edits").Children()...) {
		old := change.Get("oldstring")
		if root.Ambiguity() != nil || change != root && change.Find("filepath") != nil {
			return
		}
		// Claude Code's edit needs its old text to be there. Gemini CLI and OpenCode settle for something like it.
		exact := (o.Name == "Edit" || o.Name == "MultiEdit") && old != nil && string(old.Key.Of(o.Arguments)) == `"old_string"`
		held := map[*secret]bool{}
		marks := slices.Clone(o.marked[old])
		for _, m := range marks {
			held[m.secret] = exact
		}
		for _, argument := range contentArguments {
			marks = append(marks, o.marked[change.Find(argument)]...)
		}
		o.put(marks, file, held)
	}
}

// put judges secrets that go into file as they are, in an edit that needs it to hold the given ones.
func (j *restoring) put(marks []mark, file string, held map[*secret]bool) {
	for _, m := range marks {
		if m.quoted = true; held[m.secret] {
			j.replace(m.fill, file)
		} else {
			m.write(file)
		}
	}
}

func isShell(program string) bool {
	return slices.Contains([]string{"bash", "sh", "zsh"}, path.Base(program)) &&
		slices.Contains([]string{".", "/bin", "/usr/bin"}, path.Dir(program)) && !strings.HasPrefix(program, ".")
}

func (o *object) run(root *wire.Value) {
	dir, ok := only(root, folderArguments)
	if program := root.Find("shell"); !ok || program != nil && !isShell(program.Text()) {
		return
	}
	for _, v := range []*wire.Value{root.Find("command"), root.Find("cmd")} {
		switch words := v.Children(); {
		case len(words) == 3 && isShell(words[0].Text()) && slices.Contains([]string{"-c", "-lc"}, words[1].Text()):
			o.command(dir, words[2].Text(), o.marked[words[2]])
		case len(words) == 2 && words[0].Text() == "apply_patch":
			o.patch(dir, words[1].Text(), o.marked[words[1]])
		default:
			o.command(dir, v.Text(), o.marked[v])
		}
	}
}
