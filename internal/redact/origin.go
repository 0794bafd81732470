package redact

import (
	"path"
	"slices"
	"strings"

	"drawbar/internal/lazy"
	"drawbar/internal/redact/shell"
)

// An origin is what a result's source says of where its text is kept.
type origin struct {
	file     string // that all of it came from, if any
	local    bool   // all of it came from local files
	searches bool   // it names a file before each line or group of lines
	dir      string // that those names start from
}

// The tools whose source is their own name and then a folder or a pattern.
var searchTools = []string{"Grep", "grep", "grep_search", "search_file_content"}

// guessUse takes a source for a file only if it could not well be a command or a tool's name.
func guessUse(source string) Use {
	first, _, several := strings.Cut(source, " ")
	switch {
	case strings.Contains(first, "://"):
		return Elsewhere
	case first != "grep" && slices.Contains(searchTools, first):
		return Reads
	case strings.HasPrefix(first, "./") || strings.HasSuffix(path.Dir(first), "bin") || strings.ContainsAny(source, ";|<>`\n"):
		return Shell
	case path.IsAbs(first) || !several && strings.ContainsAny(first, "./"):
		return Reads
	}
	return Shell
}

func (r *Redactor) originOf(use Use, source string) origin {
	first, _, _ := strings.Cut(source, " ")
	switch {
	case use == Elsewhere || source == "" || strings.HasSuffix(source, ellipsis): // or cut short
		return origin{}
	case use == Reads && slices.Contains(searchTools, first):
		return origin{local: true, searches: true}
	case (use == Reads || use == Edits) && !path.IsAbs(source) && (first != source || !strings.ContainsAny(source, "./")):
		return origin{local: true} // a tool's name
	case use == Reads || use == Edits:
		return origin{file: r.resolve("", source), local: true}
	}
	reading := shell.Reads(source)
	from := origin{local: reading.Local, searches: reading.Searches, dir: reading.Dir}
	if reading.File != "" {
		from.file = r.resolve(reading.Dir, reading.File)
	}
	return from
}

// resolve gives one name to a file, as far as that can be done without looking at the disk.
func (r *Redactor) resolve(dir, file string) string {
	for _, base := range []string{dir, r.Dir} {
		if !path.IsAbs(file) && !strings.HasPrefix(file, "~") {
			file = path.Join(base, file)
		}
	}
	return path.Clean(file)
}

// A search names the file at the start of a line (grep, Claude Code) or on a line of its own (Gemini CLI, OpenCode).
var searchHit = lazy.Regexp(`^(?:([^\s:]*[./][^\s:]*):|File: (.+))`)

// homes returns the file that holds each of the secrets found, or "".
func (r *Redactor) homes(from origin, text string, found []stretch) []string {
	homes := make([]string, len(found))
	// Claude Code quotes the text that it did not find in the file.
	if strings.Contains(text, "String to replace not found") {
		return homes
	}
	i, end, heading := 0, 0, ""
	for line := range strings.Lines(text) {
		end += len(line)
		file := from.file
		if file == "" && from.searches {
			line = strings.TrimRight(line, "\r\n")
			if m := searchHit().FindStringSubmatch(line); m != nil {
				file, heading = r.resolve(from.dir, m[1]+m[2]), ""
				if len(m[0]) == len(line) {
					heading = file
				}
			} else if strings.HasPrefix(strings.TrimSpace(line), "L") {
				file = heading
			}
		}
		for ; i < len(found) && found[i].Start < end; i++ {
			homes[i] = file
		}
	}
	return homes
}
