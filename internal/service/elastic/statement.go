package elastic

import (
	"errors"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

// statement judges OpenSearch's SQL and PPL. Elasticsearch's SQL, EQL and ES|QL have no statement that writes.
func statement(effectOf func(text string) flow.Effect) judge {
	judgeText := func(text string) verdict {
		return verdict{effect: effectOf(text), note: plain.Clip(text, maxNames)}
	}
	return func(t target, start int) verdict {
		inURL := call.FormValues(t.request.URL.RawQuery, "sql")
		v := byBody(func(document any) verdict {
			query := member(document, "query")
			if text, ok := query.(string); ok {
				return judgeText(text)
			}
			if query == nil && (member(document, "cursor") != nil || document == nil && len(inURL) > 0) {
				return read
			}
			return unread(errors.New("the body holds no statement"))
		})(t, start)
		for _, text := range inURL {
			v = v.or(judgeText(text))
		}
		return v
	}
}

var (
	sqlComments = lazy.Regexp(`^(?:[\s(]|--[^\n]*\n|/\*(?s:.*?)\*/)*`)
	sqlDiscards = lazy.Regexp(`(?i)\b(?:delete|drop|truncate|overwrite|vacuum|replace\s+table)\b`)
)

// sql needs no lexer, as the plugin runs one statement and its first word says
// which. Past a comment or a semicolon parsers might disagree, so there any
// word that discards counts, even in a string.
func sql(text string) flow.Effect {
	lead := sqlComments().FindString(text)
	end := len(lead)
	for end < len(text) && isWordByte(text[end]) {
		end++
	}
	verb := strings.ToLower(text[len(lead):end])
	reads := verb == "select" || verb == "show" || verb == "describe" || verb == "desc"
	simple := !strings.ContainsAny(lead, "-/") && !strings.Contains(strings.TrimRight(text, "; \t\r\n"), ";")
	switch {
	case reads && simple:
		return flow.Read
	case sqlDiscards().MatchString(text):
		return flow.Destructive
	case reads:
		return flow.Read
	}
	return flow.Write
}

// A command that stores something, or a comment that could come before one.
var pplWrites = lazy.Regexp(`(?i)\|\s*(?:/\*(?s:.*)\*/\s*|//(?s:.*)[\r\n]\s*)?(?:ml|collect)\b`)

func ppl(text string) flow.Effect {
	switch lower := strings.ToLower(text); {
	case strings.Contains(lower, "outputlookup"): // replaces an index
		return flow.Destructive
	case (strings.Contains(lower, "ml") || strings.Contains(lower, "collect")) && pplWrites().MatchString(text):
		return flow.Write
	}
	return flow.Read
}
