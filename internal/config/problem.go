package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/plain"
)

// name returns the dotted key, as the file could spell it.
func (v *value) name() string {
	var keys []string
	for ; v.parent != nil; v = v.parent {
		if v.parent.kind != unstable.Array {
			keys = append(keys, keyName(v.key))
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

func keyName(key string) string {
	if key == "" || len(key) > maxShown || strings.ContainsFunc(key, notInBareKey) {
		return quote(key)
	}
	return key
}

func notInBareKey(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// maxShown is how many characters of a key or a value a message repeats.
const maxShown = 200

func quote(text string) string { return plain.Quote(plain.Clip(text, maxShown)) }

// A problem is a mistake at one line of the file.
type problem struct {
	line          int
	message, hint string
}

func (p *problem) Error() string {
	text := plain.Line(plain.Clip(p.message, 4*maxShown))
	if p.hint != "" {
		text += "\nhint: " + plain.Line(p.hint)
	}
	return text
}

func (v *value) problem(format string, args ...any) *problem {
	return &problem{line: v.line, message: v.name() + ": " + fmt.Sprintf(format, args...)}
}

func (p *problem) withHint(format string, args ...any) *problem {
	p.hint = fmt.Sprintf(format, args...)
	return p
}
