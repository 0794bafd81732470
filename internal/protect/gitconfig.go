package protect

import (
	"iter"
	"strings"

	"drawbar/internal/lazy"
)

// The syntax is that of git-config(1). Git itself is not asked: the first "git"
// in the host's PATH may be a file in the project.
var (
	configFiller  = lazy.Regexp(`^(?:\s|[#;][^\n]*)*`)
	configSection = lazy.Regexp(`^\[([\w.-]+)(?:[ \t]+"((?:[^"\\\n]|\\.)*)")?\]`)
	configName    = lazy.Regexp(`^([A-Za-z][\w-]*)[ \t]*(=?)`)
	configEscape  = lazy.Regexp(`\\(.)`)
)

// maxSection keeps the cost linear, since every key repeats its section.
const maxSection = 4096

// parseConfig yields keys as "git config --list" prints them. It stops at a
// syntax error, where git refuses the whole file.
func parseConfig(text string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		text := strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
		for section := ""; ; {
			text = text[len(configFiller().FindString(text)):]
			if m := configSection().FindStringSubmatch(text); m != nil {
				section, text = strings.ToLower(m[1])+".", text[len(m[0]):]
				if strings.HasSuffix(m[0], `"]`) {
					section += configEscape().ReplaceAllString(m[2], "$1") + "."
				}
				if len(section) > maxSection {
					return
				}
				continue
			}
			m := configName().FindStringSubmatch(text)
			if m == nil {
				return
			}
			value := ""
			if text = text[len(m[0]):]; m[2] == "=" {
				value, text = cutValue(text)
			}
			if !yield(section+strings.ToLower(m[1]), value) {
				return
			}
		}
	}
}

var valueEscapes = map[byte]string{'n': "\n", 't': "\t", 'b': "\b", '"': `"`, '\\': `\`, '\n': ""}

func cutValue(text string) (value, rest string) {
	var b strings.Builder
	quoted, spaces, i := false, "", 0
	for ; i < len(text) && text[i] != '\n' && (quoted || text[i] != '#' && text[i] != ';'); i++ {
		if !quoted && strings.IndexByte(" \t\r", text[i]) >= 0 {
			if b.Len() > 0 {
				spaces = text[i-len(spaces) : i+1]
			}
			continue
		}
		b.WriteString(spaces)
		spaces = ""
		switch {
		case text[i] == '"':
			quoted = !quoted
		case text[i] == '\\' && i+1 < len(text):
			i++
			b.WriteString(valueEscapes[text[i]])
		default:
			b.WriteByte(text[i])
		}
	}
	return b.String(), text[i:]
}
