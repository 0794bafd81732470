package marker

import (
	"regexp"
	"strings"

	"drawbar/internal/flow"
)

const deferredList = "the list of deferred tools"

// A Deferred is a name that an agent lists in a prompt, for a tool search to load.
type Deferred struct {
	Name       string
	Namespace  bool // its tools are not named
	Start, End int  // of its line in the section, with the line end before it
}

var (
	claudeDeferred = regexp.MustCompile(`^([\w.-]+)$`)
	codexDeferred  = regexp.MustCompile(`^- ([\w.-]+)(?::|$)`)
)

// Deferred returns the names in s, if it is such a list. text is the whole string.
func (s Section) Deferred(text string) (names []Deferred) {
	if s.Surface != flow.ToolDescription || s.Source != deferredList {
		return nil
	}
	heading, list, _ := strings.Cut(s.of(text), "\n")
	entry := codexDeferred
	if !strings.Contains(heading, "<tools") {
		if strings.Contains(heading, "no longer available") {
			return nil
		}
		entry = claudeDeferred
	}
	at := len(heading)
	for line := range strings.SplitSeq(list, "\n") {
		if line == "" && entry == claudeDeferred {
			break
		}
		if match := entry.FindStringSubmatch(line); match != nil {
			names = append(names, Deferred{match[1], entry == codexDeferred, at, at + 1 + len(line)})
		}
		at += 1 + len(line)
	}
	return names
}
