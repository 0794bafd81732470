package plain

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestControlAndInvisibleCharactersAreShown(t *testing.T) {
	for text, want := range map[string]string{
		"héllo 世界":           "héllo 世界",
		"a\x1b[2Jb\r\n":      `a<U+001B>[2Jb\r\n`,
		"\u009b\u202e\u200b": "<U+009B><U+202E><U+200B>",
		"\U000E0041\u3164":   "<U+E0041><U+3164>",
		"a" + strings.Repeat("\U000E0041", 50) + "\nb": `a<U+E0041 and 49 more invisible>\nb`,
		"\xff": `\xff`,
	} {
		if got := Line(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestQuotedTextCannotCloseItsQuotes(t *testing.T) {
	if got, want := Quote(`a" b=\"`), `"a\" b=\\\""`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLinesSplitAtEitherLineEnd(t *testing.T) {
	if got, want := Lines("a\r\n\tb\rc\n"), []string{"a", `    b\rc`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClipCountsCharacters(t *testing.T) {
	if got := Clip("世界世界", 3) + Clip("世界世", 3); got != "世界…世界世" {
		t.Errorf("got %q", got)
	}
}

func FuzzEscapedJSONIsPrintableAndDecodesTheSame(f *testing.F) {
	f.Add("a\x7f\u009b\u202e\U000E0041é")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.Marshal(text)
		escaped := JSON(encoded)
		var got, want string
		if json.Unmarshal([]byte(escaped), &got) != nil || json.Unmarshal(encoded, &want) != nil || got != want {
			t.Errorf("%s decodes to %q, want %q", escaped, got, want)
		}
		if strings.ContainsFunc(escaped+Line(text), func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q or %q is not printable", escaped, Line(text))
		}
	})
}
