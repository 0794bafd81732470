package redact

import "drawbar/internal/redact/shell"

// command judges the secrets in a shell command that starts in dir.
func (j *restoring) command(dir, text string, marks []mark) {
	if len(marks) == 0 {
		return
	}
	holes := make([]*shell.Hole, len(marks))
	for i, m := range marks {
		holes[i] = &shell.Hole{At: m.at, Name: m.placeholder, Text: m.spelling}
	}
	line := shell.Fill(dir, text, holes)
	fills := map[*shell.Hole]*fill{}
	for i, hole := range holes {
		fills[hole] = marks[i].fill
		j.land(marks[i].fill, hole)
	}
	for _, p := range line.Patches {
		var outer []mark
		for _, hole := range p.Holes {
			outer = append(outer, mark{fill: fills[hole]})
		}
		if inner, ok := j.inside(p.Text, outer); ok {
			j.patch(p.Dir, p.Text, inner)
		}
	}
	for _, m := range marks {
		// Even grep can have been redefined. That gains nothing only if the shell could read the secret anyway.
		if m.cleared && (!line.Plain || !m.local) {
			m.cleared, m.file = false, ""
		}
	}
}

func (j *restoring) land(f *fill, hole *shell.Hole) {
	f.spelling, f.quoted, f.cleared = hole.Text, hole.Quoted, hole.Sought
	if len(hole.Files) > maxHomes {
		return
	}
	for _, name := range hole.Files {
		if file := j.resolve(hole.Dir, name); hole.Held {
			j.replace(f, file)
		} else {
			f.write(file)
		}
		if !f.cleared {
			return
		}
	}
}
