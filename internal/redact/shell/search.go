package shell

import (
	"slices"
	"strings"
)

// A search is a call of grep or ripgrep.
type search struct {
	patterns, files []word
	special         string // in its patterns
	recursive       bool
}

func (s stage) searches() bool { return slices.Contains(searchers, s.name) }

// The options that we know to run nothing and to leave the pattern's meaning alone.
var (
	longSwitches = []string{
		"line-number", "hidden", "no-ignore", "no-heading", "with-filename", "no-filename", "files-with-matches", "count",
		"ignore-case", "word-regexp", "quiet", "no-messages", "color", "include", "exclude", "exclude-dir", "glob", "type",
	}
	longWithValue = []string{"include", "exclude", "exclude-dir", "glob", "type"}
)

const (
	shortSwitches  = "nHhlLciwxqsvoIaSu0123456789"
	shortWithValue = "ABCmgte"
)

// readSearch reports false for an option that it does not know.
func readSearch(s stage) (search, bool) {
	found := search{special: map[string]string{"grep": basic, "egrep": Extended, "rg": Extended}[s.name], recursive: s.name == "rg"}
	for args := s.args; len(args) > 0; args = args[1:] {
		arg, takes := args[0], byte(0)
		long, isLong := strings.CutPrefix(arg.value, "--")
		name, _, joined := strings.Cut(long, "=")
		switch {
		case arg.value == "--":
			found.files, args = append(found.files, args[1:]...), args[:1]
		case !strings.HasPrefix(arg.value, "-"):
			found.files = append(found.files, arg)
		case isLong && name == "fixed-strings":
			found.special = ""
		case isLong && !slices.Contains(longSwitches, name):
			return search{}, false
		case isLong && !joined && slices.Contains(longWithValue, name):
			takes = 'g'
		case !isLong:
			var ok bool
			if takes, ok = found.switches(s.name, arg.value[1:]); !ok {
				return search{}, false
			}
		}
		if takes != 0 && len(args) > 1 {
			if args = args[1:]; takes == 'e' {
				found.patterns = append(found.patterns, args[0])
			}
		}
	}
	if found.patterns == nil && len(found.files) > 0 {
		found.patterns, found.files = found.files[:1], found.files[1:]
	}
	return found, true
}

// switches reads a group of short options, and returns the one that takes the next argument, if any.
func (s *search) switches(program, letters string) (takes byte, ok bool) {
	for i := range len(letters) {
		switch c := letters[i]; {
		case strings.IndexByte(shortWithValue, c) >= 0:
			if i == len(letters)-1 {
				return c, true
			}
			return 0, c != 'e'
		case c == 'F':
			s.special = ""
		case c == 'P' || c == 'E' && program != "rg":
			s.special = Extended
		case c|0x20 == 'r' && program != "rg": // where it replaces
			s.recursive = true
		case strings.IndexByte(shortSwitches, c) < 0:
			return 0, false
		}
	}
	return 0, true
}
