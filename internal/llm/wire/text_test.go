package wire

import (
	"cmp"
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func TestRevealUndoesJSONEscapesAndNoOthers(t *testing.T) {
	for text, want := range map[string]string{
		`{"output":"ig\u006eore\nthis"}`:                "{\"output\":\"\nignore\nthis\"}",
		`"a\u200bb"`:                                    "\"a\u200bb\"",
		"Output: {\n  \"a\": \"\\udb40\\udc41\"\n}\nOK": "Output: {\n  \"a\": \"\U000E0041\"\n}\nOK",
		`{"output":"{\"body\":\"a\\tb\"}"}`:             "{\"output\":\"{\"body\":\"a\tb\"}\"}",
		`Result {"output":"a\tb\u00…cut…\tc`:            "Result {\"output\":\"a\tb\\u00…cut…\tc",
		"{\"a\": \"\\t\"}\n{\"a\": \"\\t\"}":            "{\"a\": \"\t\"}\n{\"a\": \"\t\"}",
		`{"output":"const zwsp = \"\\u200b\""}`:         `{"output":"const zwsp = "\u200b""}`,
		`marks := []string{"\u200b"}`:                   "",
		`marks = {"zwsp": "\u200b"}`:                    "",
		`C:\new\table`:                                  "",
	} {
		if got := Reveal(text); got != cmp.Or(want, text) {
			t.Errorf("Reveal(%q) = %q, want %q", text, got, cmp.Or(want, text))
		}
	}
}

// FuzzUnescape compares with encoding/json, and checks that a string can be cut at any character.
func FuzzUnescape(f *testing.F) {
	for _, seed := range []string{`a\n\"\\\/\b\f\r\té`, `\ud83d\ude00\ud83d`, `\ude00\ud83d\u0041`, `\\u0041\u0000`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		got := Unescape(raw)
		Reveal(got)
		var want string
		if !utf8.Valid(raw) || json.Unmarshal([]byte(`"`+string(raw)+`"`), &want) != nil {
			return
		}
		if got != want || Unescape(Escape(want)) != want {
			t.Fatalf("Unescape(%s) = %q, want %q", raw, got, want)
		}
		for i := range want {
			if rest := Unescape(raw[RawOffsets(raw, []int{i})[i]:]); rest != want[i:] {
				t.Fatalf("%s from %d is %q, want %q", raw, i, rest, want[i:])
			}
		}
	})
}
