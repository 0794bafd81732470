package shell

import (
	"slices"
	"strings"
)

// The characters that need a backslash. A full stop has none in a pattern: it matches itself, and the
// text then keeps one spelling in more places.
const (
	Extended    = `\^$*+?()[]{}|` // in the patterns of grep -E, ripgrep and JavaScript
	basic       = `\^$*[]`
	replacement = `\&` // in the second half of sed's s
)

// Escape puts a backslash before each of the special characters in text.
func Escape(text, special string) string {
	var out strings.Builder
	for i := range len(text) {
		if strings.IndexByte(special, text[i]) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// Inert reports whether text means itself in any quoting.
func Inert(text string) bool { return only(text, "_-.") }

func only(text, symbols string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool {
		return (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'z') && !strings.ContainsRune(symbols, c)
	})
}

func quoteSingle(text string) string { return strings.ReplaceAll(text, `'`, `'\''`) }

func quoteDouble(text string) string { return Escape(text, "$`\"\\") }

func quoteDocument(text string) string { return Escape(text, "$`\\") }

// quoteFormat is for printf's first argument.
func quoteFormat(text string) string { return strings.ReplaceAll(Escape(text, `\`), "%", "%%") }

func quoteBare(text string) string {
	if only(text, "_-.+/=:@%") {
		return text
	}
	return "'" + quoteSingle(text) + "'"
}

// Spellings returns the forms that Fill gives text, unless sed has a rare delimiter.
// Quotes around the whole are left out.
func Spellings(text string) (forms []string) {
	if Inert(text) {
		return nil
	}
	inner := []string{quoteFormat(text)}
	for _, special := range []string{"", Extended, basic, replacement} {
		for _, delimiter := range []string{"", "/", "|", "#"} {
			inner = append(inner, Escape(text, special+delimiter))
		}
	}
	for _, form := range slices.Compact(slices.Sorted(slices.Values(inner))) {
		forms = append(forms, form, quoteSingle(form), quoteDouble(form), quoteDocument(form))
	}
	return slices.Compact(slices.Sorted(slices.Values(forms)))
}
