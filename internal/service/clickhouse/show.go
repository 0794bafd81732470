package clickhouse

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const (
	maxSummary = 400 // bytes
	maxToken   = 120 // characters, in a summary that is too long
	shownRows  = 1 << 10
)

// show returns a statement for a person, without its comments and passwords. If
// the summary cannot hold it all, it holds the start and the part that decided
// the class, and the detail holds more.
func (r *request) show(s statement) (summary, detail string) {
	var whole, head, decisive strings.Builder
	l := lexer{text: &r.sql, reading: s.reading, pos: s.start}
	var mask masker
	digest, skipped := sha256.New(), false
	for last := s.start; l.pos < s.end; {
		t := l.next()
		if t.kind == nothing {
			break
		}
		piece := mask.apply(t, string(l.kept[t.start:t.end]))
		if t.is("}") {
			piece = r.parameter(&mask) + piece
		}
		if t.start > last {
			piece = " " + piece
		}
		last = t.end
		if whole.Len() <= call.MaxDetail {
			whole.WriteString(piece[:min(len(piece), call.MaxDetail+1)])
		}
		_, _ = digest.Write([]byte(piece)) // never fails
		switch {
		case t.start >= s.decisive && head.Len()+decisive.Len() < maxSummary:
			decisive.WriteString(plain.Clip(piece, maxToken))
		case t.start >= s.decisive:
		case head.Len() < maxSummary/2:
			head.WriteString(plain.Clip(piece, maxToken))
		default:
			skipped = true
		}
	}

	summary = whole.String()
	if len(summary) > maxSummary {
		if skipped {
			head.WriteString(" …")
		}
		// The digest keeps an answer about one long statement from standing for another.
		summary = fmt.Sprintf("%s%s … (shortened; %x)", &head, &decisive, digest.Sum(nil)[:8])
		detail = call.Clip(whole.String())
	}
	if s.rows {
		summary += " …"
		detail = strings.TrimSpace(detail + "\n" + showRows(r.sql.peek(s.end, shownRows)))
	}
	return summary, detail
}

// parameter returns the value of the {name:Type} that is about to close.
func (r *request) parameter(mask *masker) string {
	value, ok := r.parameters[mask.parameter]
	switch {
	case !ok:
		return ""
	case mask.parameterHidden:
		return " = " + hidden
	}
	return " = " + value
}

// shownParameters returns the values that the server puts in for {name:Type}, by name.
func shownParameters(all fields) map[string]string {
	shown := map[string]string{}
	for _, f := range all {
		if name, ok := strings.CutPrefix(f.name, "param_"); ok && shown[name] == "" {
			shown[name] = plain.Quote(plain.Clip(address(f.value), maxToken))
		}
	}
	return shown
}

func showRows(rows []byte) string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(rows), string(utf8.RuneError)))
	if text == "" || strings.ContainsRune(text, 0) {
		return ""
	}
	return "The rows start:\n" + text
}
