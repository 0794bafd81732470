package redact

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
	"drawbar/internal/plain"
	"drawbar/internal/redact/shell"
)

// A Restoration is what became of a call's placeholders.
type Restoration struct {
	// Arguments is nil if there was no placeholder, or one is lost.
	Arguments []byte
	// Doubt says why a person must agree before the call goes on with those arguments. It holds no secret.
	Doubt string
	// Lost says that a placeholder cannot be resolved, so the call must be refused.
	Lost bool
}

// A fill is what will stand in place of one placeholder. Each layer of the call (sed, the
// shell, JavaScript), from the innermost out, escapes the spelling. Unless one clears it, it is in doubt.
type fill struct {
	*secret
	spelling string
	cleared  bool
	file     string // that it would be written to, if known
	quoted   bool   // every layer around it is understood
}

// A mark is a placeholder at an offset in one layer's text.
type mark struct {
	at int
	*fill
}

// A restoring is one call's restoration. It holds the Redactor's lock.
type restoring struct {
	*Redactor
	fills []*fill
	size  int // of their secrets
	lost  bool
}

// Restore puts secrets in place of the placeholders in a call to a tool of the given use.
func (r *Redactor) Restore(call flow.ToolCall, use Use) Restoration {
	if !bytes.Contains(call.Arguments, []byte(prefix)) && !bytes.Contains(call.Arguments, []byte(`\u00`)) {
		return Restoration{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.table.settle()
	job := &restoring{Redactor: r}
	arguments, err := job.call(call, use)
	if errors.Join(err, call.Unread) != nil && job.marks(wire.Unescape(call.Arguments)) != nil {
		return Restoration{Lost: true}
	}
	for _, f := range job.fills {
		// The agent keeps the call as we restore it, and sends it back with the history.
		job.lost = job.lost || !strings.Contains(f.spelling, f.value) && !r.table.addSpelling(f.secret, f.spelling)
	}
	if job.lost || len(job.fills) == 0 {
		return Restoration{Lost: job.lost}
	}
	return Restoration{Arguments: arguments, Doubt: job.doubt(call.Name, use)}
}

func (j *restoring) call(call flow.ToolCall, use Use) ([]byte, error) {
	if !call.Freeform {
		return j.object(call, use)
	}
	text := string(call.Arguments)
	marks := j.marks(text)
	switch {
	case len(marks) == 0:
	case use == Script:
		j.script(text, marks)
	case use == Edits:
		j.patch("", text, marks)
	case use == Shell:
		j.command("", text, marks)
	}
	return []byte(filled(text, marks)), nil
}

// marks starts a fill for each placeholder in text.
func (j *restoring) marks(text string) (marks []mark) {
	for at, word := range placeholdersIn(text) {
		if s := j.table.byPlaceholder[word]; s != nil && j.size+len(s.value) <= MaxMemory {
			j.size += len(s.value)
			f := &fill{secret: s, spelling: s.value}
			marks, j.fills = append(marks, mark{at, f}), append(j.fills, f)
		} else if !j.table.lookalikes[word] {
			j.lost = true
		}
	}
	return marks
}

// between returns the marks from start up to end, which are in order.
func between(marks []mark, start, end int) []mark {
	find := func(offset int) int {
		i, _ := slices.BinarySearchFunc(marks, offset, func(m mark, offset int) int { return m.at - offset })
		return i
	}
	return marks[find(start):find(end)]
}

// inside returns marks at their offsets in the text that their layer decodes to. It
// reports false if decoding made or broke a placeholder.
func (j *restoring) inside(text string, marks []mark) (inner []mark, ok bool) {
	for at, word := range placeholdersIn(text) {
		if j.table.lookalikes[word] {
			continue
		}
		if len(inner) == len(marks) || word != marks[len(inner)].placeholder {
			j.lost = true
			return nil, false
		}
		inner = append(inner, mark{at, marks[len(inner)].fill})
	}
	return inner, len(inner) == len(marks)
}

func filled(text string, marks []mark) string {
	var out strings.Builder
	done := 0
	for _, m := range marks {
		out.WriteString(text[done:m.at])
		out.WriteString(m.spelling)
		done = m.at + placeholderSize
	}
	return out.String() + text[done:]
}

// write clears a secret on its way into file, if that is where it came from.
func (f *fill) write(file string) {
	f.file, f.cleared = file, f.homes[file]
	// A result's JSON is shown decoded, so we do not know how the file spelt these.
	if strings.HasPrefix(path.Ext(file), ".json") && strings.ContainsAny(f.value, `"\`) {
		f.quoted = false
	}
}

// replace clears a secret in an edit that fails unless file already holds it. A failure
// may quote the secret in a result from that file, which must not make the file its home.
func (j *restoring) replace(f *fill, file string) {
	f.write(file)
	f.cleared = j.table.noteFile(f.secret, file, false)
}

func (j *restoring) doubt(tool string, use Use) string {
	var sentences []string
	if i := slices.IndexFunc(j.fills, func(f *fill) bool { return !f.cleared }); i >= 0 {
		f := j.fills[i]
		goes := "give it to " + j.show(tool)
		switch {
		case f.file != "":
			goes = "write it to " + j.show(f.file)
		case use == Shell:
			goes = "put it in a command that could copy or send it"
		case use == Script:
			goes = "put it in a script that could copy or send it"
		}
		sentences = append(sentences, fmt.Sprintf("A secret%s was hidden from the model, and this call would %s.", j.source(f.secret), goes))
	}
	if slices.ContainsFunc(j.fills, func(f *fill) bool { return !f.quoted && !shell.Inert(f.value) }) {
		sentences = append(sentences, "A hidden secret has special characters, and may not be quoted correctly where this call puts it.")
	}
	return strings.Join(sentences, " ")
}

func (j *restoring) source(s *secret) string {
	first := ""
	for file, home := range s.homes {
		if home {
			first = min(cmp.Or(first, file), file)
		}
	}
	if first == "" {
		return ""
	}
	return " from " + j.show(first)
}

// show quotes outside text for a person.
func (j *restoring) show(name string) string {
	if len(j.table.in(name)) > 0 {
		return "a name with a secret in it"
	}
	if j.Dir != "" {
		name = strings.TrimPrefix(name, path.Clean(j.Dir)+"/")
	}
	return plain.Quote(plain.Clip(name, 120))
}
