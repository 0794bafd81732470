package redact

import "drawbar/internal/redact/script"

// script judges the secrets in Codex's JavaScript. One is cleared only in a literal whose
// single use is as the patch or the command of a tool, in a script that does nothing else with it.
func (j *restoring) script(text string, marks []mark) {
	if len(marks) == 0 {
		return
	}
	literals, plain := script.Read(text)
	for _, literal := range literals {
		here := between(marks, literal.Start, literal.End)
		inner, ok := j.inside(literal.Value, here)
		switch {
		case !ok || !plain:
		case literal.Tool == "apply_patch" && literal.Argument == "":
			j.patch("", literal.Value, inner)
		case literal.Tool == "exec_command" && literal.Argument == "cmd":
			if program, chosen := literal.Beside["shell"]; !chosen || isShell(program) {
				j.command(literal.Beside["workdir"], literal.Value, inner)
			}
		}
		for _, m := range here {
			var right bool
			m.spelling, right = literal.Escape(m.spelling)
			m.quoted = m.quoted && right
		}
	}
}
