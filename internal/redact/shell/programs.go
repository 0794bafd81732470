package shell

import (
	"slices"
	"strings"
)

var (
	// These print the files that they are given, or facts about them.
	printers = []string{"cat", "head", "tail", "nl", "wc"}
	// These print nothing of what a file holds, and run nothing.
	quiet     = []string{"ls", "pwd", "true", "test", "mkdir", "chmod"}
	searchers = []string{"grep", "egrep", "fgrep", "rg"}
)

// follow says where the holes of stage i go. It reports false if the program is not known to be harmless.
func (p pipeline) follow(i int, line *Line) bool {
	s := p.stages[i]
	switch {
	case s.name == "echo" || s.name == "printf":
		return p.print(i)
	case s.name == "cat" || s.name == "tee":
		ok := s.name == "cat" || teeFiles(s) != nil
		if ok && (s.name == "tee" || len(s.args) == 0) {
			p.write(i, s.input.holes)
		}
		return ok
	case s.name == "apply_patch":
		input := s.input
		if len(s.args) == 1 {
			input = s.args[0]
		}
		line.Patches = append(line.Patches, Patch{p.dir, input.value, input.holes})
		return len(s.args) <= 1 && p.keeps(i)
	case s.name == "sed":
		script, ok := readSed(s)
		if ok {
			script.fill(p.dir, p.keeps(i))
		}
		return ok
	case s.searches():
		search, ok := readSearch(s)
		for _, pattern := range search.patterns {
			for _, hole := range pattern.holes {
				known := ok && (hole.at > 0 || hole.Text[0] != '-') // which would start an option
				hole.Text, hole.Quoted, hole.Sought = Escape(hole.Text, search.special), known, known && p.keeps(i)
			}
		}
		return ok
	}
	return slices.Contains(printers, s.name) || slices.Contains(quiet, s.name) || s.showsChanges()
}

// keeps reports that what stage i prints goes to no file.
func (p pipeline) keeps(i int) bool {
	return !slices.ContainsFunc(p.stages[i:], func(s stage) bool {
		return len(s.outputs) > 0 || s.name == "tee"
	}) && !slices.ContainsFunc(p.stages[i+1:], func(s stage) bool { return !slices.Contains(printers, s.name) && !s.searches() })
}

// write notes that stage i prints holes unchanged.
func (p pipeline) write(i int, holes []*Hole) {
	var files []string
	for k, s := range p.stages[i:] {
		if k > 0 && s.name != "tee" {
			return
		}
		if files = append(files, s.outputs...); s.name == "tee" {
			files = append(files, teeFiles(s)...)
		}
	}
	for _, hole := range holes {
		hole.Quoted, hole.Files, hole.Dir = true, files, p.dir
	}
}

func teeFiles(s stage) (files []string) {
	for _, arg := range s.args {
		if arg.isFile() {
			files = append(files, arg.value)
		} else if arg.value != "-a" && arg.value != "--append" {
			return nil
		}
	}
	return files
}

func (p pipeline) print(i int) bool {
	s := p.stages[i]
	if s.name == "printf" && (len(s.args) == 0 || strings.HasPrefix(s.args[0].value, "-")) {
		return false // -v sets a variable
	}
	// Any other conversion would change its argument.
	exact := s.name == "echo" || !strings.Contains(strings.NewReplacer("%%", "", "%s", "").Replace(s.args[0].value), "%")
	for k, arg := range s.args {
		if !exact || arg.expands {
			continue
		}
		p.write(i, arg.holes)
		for _, hole := range arg.holes {
			if s.name == "printf" && k == 0 {
				hole.Quoted = hole.Quoted && (hole.at > 0 || hole.Text[0] != '-')
				hole.Text = quoteFormat(hole.Text)
			} else if s.name == "echo" && strings.Contains(hole.Text, `\`) {
				hole.Quoted = false // shells differ
			}
		}
	}
	return true
}

// showsChanges reports that s is git, showing the working tree or its history.
func (s stage) showsChanges() bool {
	return s.name == "git" && len(s.args) > 0 && slices.Contains([]string{"diff", "status", "show", "log"}, s.args[0].value) &&
		!slices.ContainsFunc(s.args, func(w word) bool { return strings.HasPrefix(w.value, "--o") || strings.HasPrefix(w.value, "--ext") })
}

// several stands for files whose names we do not know.
var several = []string{""}

// sources returns the files that s prints from. It reports false if s may print from elsewhere.
func (s stage) sources() (files []string, ok bool) {
	var operands []word
	switch {
	case slices.Contains(quiet, s.name) || s.name == "echo" || s.name == "printf":
		return nil, true
	case s.showsChanges():
		return several, true
	case s.name == "sed":
		script, ok := readSed(s)
		if !ok {
			return nil, false
		}
		operands = script.files
	case s.searches():
		search, ok := readSearch(s)
		if operands = search.files; !ok || search.recursive {
			return several, ok
		}
	case slices.Contains(printers, s.name):
		operands = slices.DeleteFunc(slices.Clone(s.args), func(w word) bool {
			return strings.HasPrefix(w.value, "-") || strings.Trim(w.value, "+0123456789") == ""
		})
	default:
		return nil, false
	}
	for _, operand := range operands {
		if operand.expands {
			files = append(files, several...)
		} else if files = append(files, operand.value); !operand.isFile() {
			return nil, false
		}
	}
	return files, true
}
