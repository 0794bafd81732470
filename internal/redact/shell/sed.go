package shell

import "strings"

// A sed is a call of sed whose script only substitutes, adds, deletes and prints.
type sed struct {
	files    []word
	inPlace  bool
	extended bool
	uses     []sedUse
}

// A sedUse is a hole in the script.
type sedUse struct {
	*Hole
	special string
	written bool
	held    bool // the line that it is written to has it already
}

// readSed reports false for an option or a command that it does not know, such as those that run programs.
func readSed(s stage) (call sed, ok bool) {
	var scripts []word
	for args := s.args; len(args) > 0; args = args[1:] {
		option, isOption := strings.CutPrefix(args[0].value, "-")
		switches, suffix, inPlace := strings.Cut(option, "i")
		switch {
		case !isOption:
			call.files = append(call.files, args[0])
		case option == "-in-place":
			call.inPlace = true
		case len(args[0].holes) > 0 || strings.Trim(strings.TrimSuffix(switches, "e"), "nEr") != "" || !only(suffix, "._~"):
			return call, false
		default:
			call.inPlace, call.extended = call.inPlace || inPlace, call.extended || strings.ContainsAny(switches, "Er")
			switch {
			case strings.HasSuffix(switches, "e") && (inPlace || len(args) == 1):
				return call, false
			case strings.HasSuffix(switches, "e"):
				scripts, args = append(scripts, args[1]), args[1:]
			case option == "i" && len(args) > 1 && args[1].value == "": // as on macOS
				args = args[1:]
			}
		}
	}
	if scripts == nil && len(call.files) > 0 {
		scripts, call.files = call.files[:1], call.files[1:]
	}
	for _, script := range scripts {
		if r := (sedReader{sed: &call, word: script}); !r.script() {
			return call, false
		}
	}
	return call, true
}

// fill escapes the holes. Keeps says that what sed prints goes to no file.
func (s sed) fill(dir string, keeps bool) {
	var files []string
	for _, file := range s.files {
		keeps = keeps && (file.isFile() || !s.inPlace)
		files = append(files, file.value)
	}
	for _, use := range s.uses {
		use.Text, use.Quoted = Escape(use.Text, use.special), true
		if use.Sought = keeps && !use.written; keeps && use.written && s.inPlace {
			use.Files, use.Dir, use.Held = files, dir, use.held
		}
	}
}

type sedReader struct {
	*sed
	word
	at     int
	needed map[string]bool // names of the holes that the current command's line must hold
}

func (r *sedReader) skip(set string) {
	for r.at < len(r.value) && strings.IndexByte(set, r.value[r.at]) >= 0 {
		r.at++
	}
}

func (r *sedReader) next() byte {
	if r.at++; r.at > len(r.value) {
		return '\n'
	}
	return r.value[r.at-1]
}

func (r *sedReader) script() bool {
	for r.skip("; \t\n"); r.at < len(r.value); r.skip("; \t\n") {
		r.needed = map[string]bool{}
		if !r.command() {
			return false
		}
	}
	return len(r.holes) == 0
}

func (r *sedReader) command() bool {
	const addressing = "0123456789$,+~! "
	for r.skip(addressing); strings.HasPrefix(r.value[r.at:], "/"); r.skip(addressing) {
		if r.at++; !r.part('/', false) {
			return false
		}
	}
	clear(r.needed) // an address can be a range, or turned round
	switch r.next() {
	case 's':
		delimiter := r.next()
		if strings.IndexByte("/|#,:@!%~;=", delimiter) < 0 || !r.part(delimiter, false) || !r.part(delimiter, true) {
			return false
		}
		r.skip("gpiI0123456789")
	case 'a', 'i', 'c':
		if strings.HasPrefix(r.value[r.at:], "\\\n") {
			r.at += 2
		}
		r.part('\n', true)
		return true
	case 'd', 'p', 'q':
	default:
		return false
	}
	r.skip(" ")
	end := r.next()
	return end == ';' || end == '\n'
}

// part reads a pattern or new text up to its delimiter, and reports whether that came.
func (r *sedReader) part(delimiter byte, written bool) bool {
	start, first := r.at, len(r.uses)
	special := map[bool]string{false: basic, true: Extended}[r.extended]
	if written {
		special = replacement
	}
	for ; r.at < len(r.value) && r.value[r.at] != delimiter; r.at++ {
		if r.value[r.at] == '\\' {
			r.at++ // a hole here is never taken, which fails the script
		} else if len(r.holes) > 0 && r.holes[0].at == r.at {
			hole := r.holes[0]
			// Seds differ on whether an escaped delimiter keeps its meaning as an operator.
			if delimiter == '|' && !written && strings.Contains(hole.Text, "|") {
				return false
			}
			r.uses, r.holes = append(r.uses, sedUse{hole, special + string(delimiter), written, r.needed[hole.Name]}), r.holes[1:]
		}
	}
	text := r.value[start:min(r.at, len(r.value))]
	if !written && !strings.ContainsAny(text, "|?{[") && !strings.Contains(text, ")*") {
		for _, use := range r.uses[first:] {
			r.needed[use.Name] = !strings.HasPrefix(r.value[use.at+len(use.Name):], "*")
		}
	}
	// A delimiter between brackets does not end a pattern, so we would read the rest otherwise than sed.
	closed := written || strings.Count(text, "[")-strings.Count(text, `\[`) <= strings.Count(text, "]")-strings.Count(text, `\]`)
	r.at++
	return r.at <= len(r.value) && closed
}
