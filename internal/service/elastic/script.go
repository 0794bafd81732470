package elastic

import (
	"errors"
	"strings"

	"drawbar/internal/lazy"
)

// scripted judges an update, whose script can turn it into a deletion by setting ctx.op.
func scripted(document any) verdict {
	script := member(document, "script")
	if script == nil {
		return write
	}
	source, inline := script.(string)
	for _, key := range [...]string{"source", "inline"} {
		if text, ok := member(script, key).(string); ok {
			source, inline = source+"\n"+text, true
		}
	}
	switch {
	case !inline || member(script, "id") != nil || member(script, "stored") != nil:
		return unread(errors.New("the script is stored on the server, and may delete documents"))
	case mayDelete(source):
		return destructive("its script may delete documents")
	}
	return write
}

const (
	fields     = `(?:_source|_id|_index|_now|_routing|_version|_type)`
	skipsWrite = `\s*=\s*(?:'(?:noop|none)'|"(?:noop|none)")\s*(?:[;}]|$)`
)

// What may follow "ctx" without a deletion: a field other than op, or op set to do nothing.
var harmlessUse = lazy.Regexp(`^\s*(?:\??\.\s*` + fields + `\b|\[\s*['"]` + fields + `['"]\s*\]|` +
	`(?:\.op|\[['"]op['"]\])` + skipsWrite + `)`)

// How far past "ctx" a harmless use may reach, which keeps the cost linear.
const maxUse = 256

// mayDelete looks at every word, in strings and comments too: telling those from
// code takes the language's own lexer, and a mistake there would hide a deletion.
func mayDelete(source string) bool {
	for start, end := 0, 0; start < len(source); start = end + 1 {
		for end = start; end < len(source) && isWordByte(source[end]); {
			end++
		}
		rest := source[end:]
		switch source[start:end] {
		case "ctx":
			if len(rest) > maxUse {
				rest = rest[:maxUse] + "…" // so that the cut is not taken for the script's end
			}
			if !harmlessUse().MatchString(rest) {
				return true
			}
		case "getCtx", "setOp":
			return true
		case "metadata", "op": // Elasticsearch 8 has functions; a field may have either name
			if rest = strings.TrimLeft(rest, " \t\r\n"); strings.HasPrefix(rest, "(") || strings.HasPrefix(rest, "/") {
				return true
			}
		}
	}
	return false
}

func isWordByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z'
}
