package trust

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A frame is what an agent writes before and after a file. Any tool result can
// forge one, so a frame has room only for fixed words, short numbers and paths.
// Each group in its patterns is a path, which must be one that the person vouched for.
type frame struct{ head, tail *regexp.Regexp }

// longestEdge bounds a head or tail, in bytes.
const longestEdge = 8 << 10

const (
	claudeHeader = `Contents of (/.*?)(?: \((?:` +
		`user's private global instructions for all projects|` +
		`project instructions, checked into the codebase|` +
		`user's private project instructions, not checked in)\))?:`
	geminiHeader   = `--- Context from: (.+) ---`
	codexSeparator = `--- project-doc ---`
	openCodeHeader = `Instructions from: (.+)`
	number         = `\d{1,9}(?:\.\d{1,20})?(?:e-\d)?`
)

// The span of a rules file ends with the header of the next one.
var frames = sync.OnceValue(func() []frame {
	return []frame{
		framed(claudeHeader+`\n`, `\n`+claudeHeader),
		framed(`Result of calling the Read tool:\n`, ``),
		framed(`Base directory for this skill: (.+)\n`, ``),

		framed(`# AGENTS\.md instructions(?: for (.+))?\n\n<INSTRUCTIONS>\n`, `\n`+codexSeparator),
		framed(codexSeparator+`\n`, ``),
		framed(`Script completed\nWall time `+number+` seconds\nOutput:\n+\{"chunk_id":"[0-9a-f]{6}","wall_time_seconds":`+number+
			`,"exit_code":0,"original_token_count":`+number+`,"output":"`, `"\}`),

		framed(geminiHeader+`\n`, `\n--- End of Context from: (.+) ---(?:\n+`+geminiHeader+`)?`),
		framed(`<untrusted_context>\nOutput: `, `\nProcess Group PGID: `+number+`\n</untrusted_context>`),

		framed(openCodeHeader+`\n`, `\n`+openCodeHeader),
	}
})

func framed(head, tail string) frame {
	f := frame{head: regexp.MustCompile(`^` + head)}
	if tail != "" {
		f.tail = regexp.MustCompile(tail + `$`)
	}
	return f
}

// contents returns text and each part of it that may be a file in a frame.
func (x *index) contents(text string) []string {
	contents := []string{text}
	for _, f := range frames() {
		head := f.head.FindStringSubmatch(text[:min(len(text), longestEdge)])
		if !x.vouchesFor(head) {
			continue
		}
		rest := text[len(head[0]):]
		contents = append(contents, rest)
		if f.tail == nil {
			continue
		}
		if tail := f.tail.FindStringSubmatch(rest[max(0, len(rest)-longestEdge):]); x.vouchesFor(tail) {
			contents = append(contents, rest[:len(rest)-len(tail[0])])
		}
	}
	return contents
}

// usualNames say nothing, so they may follow the name of any folder that is vouched for.
var usualNames = []string{"/CLAUDE.md", "/CLAUDE.local.md", "/.claude/CLAUDE.md", "/AGENTS.md", "/GEMINI.md"}

func (x *index) vouchesFor(match []string) bool {
	unknown := func(path string) bool {
		return path != "" && !x.paths[path] && !slices.ContainsFunc(usualNames, func(name string) bool {
			folder, ok := strings.CutSuffix(path, name)
			return ok && x.paths[folder]
		})
	}
	return match != nil && !slices.ContainsFunc(match[1:], unknown)
}

// withoutLineNumbers undoes Claude Code's Read and `cat -n`. The numbers must count every line from 1.
func withoutLineNumbers(text string) (string, bool) {
	var file strings.Builder
	count := 0
	for line := range strings.Lines(strings.TrimRight(text, "\n")) {
		count++
		rest, numbered := strings.CutPrefix(strings.TrimLeft(line, " "), strconv.Itoa(count))
		content, separated := strings.CutPrefix(rest, "\t")
		if !numbered || !separated && rest != "" { // an empty last line may have lost its tab
			return "", false
		}
		file.WriteString(content)
	}
	return file.String(), count > 0
}
