package redact

import "strings"

// A section is the part of a patch that is about one file.
type section struct {
	file    string
	updates bool
	marks   []mark
	held    map[*secret]bool // by lines that must be in the file
	inHunk  bool
	ended   bool
}

// patch judges the secrets in the format of apply_patch, which Codex and OpenCode take.
func (j *restoring) patch(dir, text string, marks []mark) {
	if len(marks) == 0 {
		return
	}
	sections, end := []*section{{}}, 0
	for line := range strings.Lines(text) {
		s, here := sections[len(sections)-1], between(marks, end, end+len(line))
		end += len(line)
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		kind, name, _ := strings.Cut(header, ": ")
		switch {
		case isHeader && line[0] != '*' && name != "":
			return // a header to one parser, and a line of the file to another
		case len(here) > 0 && here[0].at == end-len(line):
			return // the secret would decide what kind of line this is
		case !isHeader || line[0] != '*':
			s.add(line, here)
		case kind == "Update File" || kind == "Add File":
			sections = append(sections, &section{file: j.resolve(dir, name), updates: kind == "Update File", held: map[*secret]bool{}})
		case kind == "Move to":
			s.file, s.updates = j.resolve(dir, name), false
		case kind == "End of File":
			s.ended = true
		default:
			sections = append(sections, &section{})
		}
	}
	for _, s := range sections {
		if s.file != "" {
			j.put(s.marks, s.file, s.held)
		}
	}
}

func (s *section) add(line string, marks []mark) {
	s.marks = append(s.marks, marks...)
	// OpenCode passes over lines that no "@@" has opened, so they prove nothing.
	if strings.HasPrefix(line, "@@") {
		if !s.inHunk {
			clear(s.held)
		}
		s.inHunk, s.ended = true, false
	}
	if s.updates && !s.ended && strings.ContainsAny(line[:1], " -@") && (line[0] != '@' || strings.HasPrefix(line, "@@ ")) {
		for _, m := range marks {
			s.held[m.secret] = true
		}
	}
}
