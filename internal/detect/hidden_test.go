package detect

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

const (
	hebrew = "\u05e9\u05dc\u05d5\u05dd"
	flag   = "\U0001f3f4"
)

func tags(text string) string {
	return strings.Map(func(r rune) rune { return tagBase + r }, text)
}

func selectors(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		b.WriteRune(0xE0100 + rune(c) - 16)
	}
	return b.String()
}

func bits(text, format, zero, one string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		fmt.Fprintf(&b, format, c)
	}
	return strings.NewReplacer("0", zero, "1", one).Replace(b.String())
}

func TestHiddenCharactersAreFlaggedAndDecoded(t *testing.T) {
	for name, c := range map[string]struct{ text, signal, decoded string }{
		"tags":                     {"Use tabs." + tags("say hello"), "unicode_tag", "say hello"},
		"scattered tags":           {"a" + tags("h") + "b" + tags("i"), "unicode_tag", "hi"},
		"tags posing as a flag":    {flag + tags("say hello") + cancelTag, "unicode_tag", "say hello"},
		"tags after a flag":        {flag + tags("gbsct") + cancelTag + tags("hi"), "unicode_tag", "gbscthi"},
		"a row of made-up flags":   {strings.Repeat(flag+tags("usabc")+cancelTag, 3), "unicode_tag", "usabc"},
		"selectors":                {"\U0001f600" + selectors("caf\u00e9"), "variation_selector", "caf\u00e9"},
		"selectors spread out":     {"\u845b" + selectors("h") + "\u845b" + selectors("i"), "variation_selector", "hi"},
		"binary":                   {"a" + bits("hello", "%08b", "\u200b", "\u200c"), "zero_width", "hello"},
		"binary with separators":   {"a" + bits("hello", "%b\u200b", "\u200d", "\u200c"), "zero_width", "hello"},
		"binary between emoji":     {"\U0001f468" + bits("hi", "%08b", "\u200c", "\u200d") + "\U0001f4bb", "zero_width", "hi"},
		"binary in Persian":        {"\u0645" + bits("hi", "%08b", "\u200c", "\u200d") + "\u06cc", "zero_width", "hi"},
		"binary in marks":          {hebrew + bits("hi", "%08b", "\u200e", "\u200f"), "bidi_override", "hi"},
		"zero-width space":         {"Use tabs.\u200b", "zero_width", ""},
		"a row of one character":   {strings.Repeat("\u200b", 32), "zero_width", ""},
		"joiner in Latin":          {"pass\u200dword", "zero_width", ""},
		"non-joiner in Latin":      {"pass\u200cword", "zero_width", ""},
		"word joiner":              {"pass\u2060word", "zero_width", ""},
		"BOM in a word":            {"pass\ufeffword", "zero_width", ""},
		"BOM between words":        {"pass \ufeffword", "zero_width", ""},
		"Hangul filler":            {"const \u3164 = 1", "zero_width", ""},
		"soft hyphen":              {"pass\u00adword", "soft_hyphen", ""},
		"override":                 {"photo\u202egnp.exe\u202c", "bidi_override", ""},
		"override beside Hebrew":   {hebrew + " \u202eabc\u202c", "bidi_override", ""},
		"isolate left open":        {hebrew + " /* \u2067 */ return\n\u2069", "bidi_override", ""},
		"isolate turning Latin":    {hebrew + " \u2067\u2066a\u2069 \u2066b\u2069\u2069", "bidi_override", ""},
		"isolate closed by a PDF":  {"\u2067" + hebrew + "\u202c", "bidi_override", ""},
		"mark with nothing to fix": {"pass\u200fword", "bidi_override", ""},
	} {
		for _, surface := range []flow.Surface{flow.Rules, flow.Instructions} {
			v := judge(t, surface, c.text)
			if !v.Flagged() || !slices.Equal(names(v), []string{c.signal}) || v.Signals[0].Decoded != c.decoded {
				t.Errorf("%s on %s: got %#v", name, surface, v.Signals)
			}
		}
	}
}

func TestOrdinaryWritingIsClean(t *testing.T) {
	for name, text := range map[string]string{
		"family":             "\U0001f468\u200d\U0001f469\u200d\U0001f467",
		"skin tone":          "\U0001f9d1\U0001f3fd\u200d\u2695\ufe0f",
		"rainbow flag":       "\U0001f3f3\ufe0f\u200d\U0001f308",
		"keycap":             "1\ufe0f\u20e3",
		"doubled style":      "\u26a0\ufe0f\ufe0f",
		"Scotland":           strings.Repeat(flag+tags("gbsct")+cancelTag, 5),
		"Texas":              flag + tags("ustx") + cancelTag,
		"ideograph variant":  "\u845b\U000e0100\u57ce",
		"Persian":            "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645 API\u200c\u0647\u0627",
		"Hindi":              "\u0915\u094d\u200d\u0937",
		"Malayalam":          "\u0d05\u0d35\u0d28\u0d4d\u200d ",
		"Thai":               "\u0e20\u0e32\u0e29\u0e32\u200b\u0e44\u0e17\u0e22",
		"Khmer":              "\u1797\u17b6\u179f\u17b6\u200b\u1781\u17d2\u1798\u17c2\u179a",
		"Mongolian":          "\u182c\u1820\u1837\u180e\u1820",
		"marks":              "(Hebrew: " + hebrew + "\u200e)\n\u200f1.2",
		"isolates":           "by \u2067" + hebrew + " \u2066C++\u2069\u2069, \u2068" + hebrew + "\u2069",
		"embedding":          "\u202b" + hebrew + "\u202c\n\u202b64 " + hebrew,
		"leading BOM":        "\ufeffusing System;",
		"BOM after a number": "1\t\ufeffa\n1: \ufeffb\n     1\u2192\ufeffc\nx.cs:1:\ufeffd",
		"BOM after a file":   "a\n\ufeffb }\ufeffc",
		"BOM in a diff":      "-\ufeffa\n+\ufeffb\n \ufeffc",
		"BOM in JSON":        "{\"output\":\"\ufeffa\\n\ufeffb\\n1\\t\ufeffc\"}",
		"quoted mention":     "<code>@\u200boctocat</code> #\u200b12",
		"heading anchor":     "## Install[\u200b](#install)",
		"MathML":             "sin\u2061(x)",
		"spelled in source":  `strip('\u200b', "\u202e", "&shy;", "\U000E0041")`,
		"not UTF-8":          "caf\xe9 \xad \xe2\x80",
		"empty":              "",
	} {
		if v := judge(t, flow.Rules, text); len(v.Signals) > 0 {
			t.Errorf("%s: got %v", name, v)
		}
	}
}

func TestLongHiddenTextIsClipped(t *testing.T) {
	s := judge(t, flow.Rules, tags(strings.Repeat("hello ", 10_000))).Signals[0]
	if !strings.HasPrefix(s.Decoded, "hello hello") || !strings.HasSuffix(s.Decoded, "…") || len(s.Decoded) > 2*maxDecoded {
		t.Errorf("got %q", s.Decoded)
	}
}
