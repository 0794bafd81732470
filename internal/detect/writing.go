package detect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
)

const (
	graphemeJoiner = 0x034F
	zwsp           = 0x200B
	zwnj           = 0x200C
	zwj            = 0x200D
	wordJoiner     = 0x2060
	textStyle      = 0xFE0E
	emojiStyle     = 0xFE0F
	bom            = 0xFEFF
	blackFlag      = 0x1F3F4
	tagBase        = 0xE0000
	cancelTag      = "\U000E007F"
)

const (
	// maxOrdinaryRun leaves room for a doubled keystroke or nested isolates, and
	// none for a byte of binary.
	maxOrdinaryRun = 4
	// maxRareFlags bounds what a row of made-up flags can spell.
	maxRareFlags = 2
	// lastGlyphSelector is past the variants registered for any one ideograph, and
	// short of the selectors that stand for letters when bytes are smuggled.
	lastGlyphSelector = 0xE0120
)

var (
	// Scripts whose spelling uses ZWJ and ZWNJ.
	joiningScripts = []*unicode.RangeTable{
		unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Hebrew,
		unicode.Devanagari, unicode.Bengali, unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya,
		unicode.Tamil, unicode.Telugu, unicode.Kannada, unicode.Malayalam, unicode.Sinhala,
		unicode.Myanmar, unicode.Khmer, unicode.Tibetan, unicode.Tifinagh,
	}
	// Scripts with no spaces between words, where ZWSP marks the place for a line break.
	unspacedScripts = []*unicode.RangeTable{
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Javanese,
		unicode.Han, unicode.Hiragana, unicode.Katakana,
		{R16: []unicode.Range16{{Lo: 0x3001, Hi: 0x303F, Stride: 1}, {Lo: 0x30FB, Hi: 0x30FC, Stride: 1}}}, // their punctuation
	}
)

// writing knows which invisible characters belong in ordinary text. It is asked
// about the runs of one text, in order.
type writing struct {
	line      bidiLine
	rareFlags int
}

// needs reports whether c, a character of r, has an everyday reason to be there.
func (w *writing) needs(c rune, r run) bool {
	if r.length > maxOrdinaryRun {
		return false
	}
	alone := r.length == 1
	switch {
	case kindOf(c) == bidi:
		if r.start >= w.line.end {
			w.line = readBidiLine(r.text, r.start)
		}
		return w.line.needs(c)
	case c == textStyle, c == emojiStyle:
		// Editing leaves these stray and doubled, but never inside a word.
		return !r.splitsWord()
	case kindOf(c) == selector:
		return alone && r.prev >= utf8.RuneSelf && (c < textStyle || c <= lastGlyphSelector && unicode.Is(unicode.Han, r.prev))
	case c == zwj && isPictograph(r.prev) && isPictograph(r.next):
		return strings.Count(r.chars(), string(c)) == 1
	case c == zwj, c == zwnj:
		return r.touches(joiningScripts...) || r.prev >= 0x064B && r.prev <= 0x0670 // Arabic vowel marks are of no script
	case c == zwsp, c == wordJoiner:
		return r.length <= 2 && r.touches(unspacedScripts...) || alone && c == zwsp && r.isGenerated()
	case c == bom:
		return alone && r.startsFile()
	case c >= 0x2061 && c <= 0x2064: // MathML's function application, times, comma and plus
		return alone && !r.splitsWord()
	case c == graphemeJoiner:
		return alone && unicode.IsMark(r.next)
	case c >= 0x180B && c <= 0x180F:
		return r.length <= 2 && r.touches(unicode.Mongolian)
	case c == 0x115F, c == 0x1160: // stand in for the missing part of a syllable
		return alone && r.touches(unicode.Hangul)
	}
	return false
}

// isFlag reports whether r completes the flag of a subdivision (UTS #51, annex C).
func (w *writing) isFlag(r run) bool {
	tags, closed := strings.CutSuffix(strings.TrimSuffix(r.chars(), string(rune(emojiStyle))), cancelTag)
	if r.prev != blackFlag || !closed || r.length > 7 {
		return false
	}
	code := strings.Map(func(c rune) rune { return max(c-tagBase, 0) }, tags)
	if code == "gbeng" || code == "gbsct" || code == "gbwls" { // the three that every platform draws
		return true
	}
	if len(code) < 3 || len(code) > 5 || strings.Trim(code, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return false
	}
	w.rareFlags++
	country, err := language.ParseRegion(code[:2])
	return err == nil && country.IsCountry() && w.rareFlags <= maxRareFlags
}

func (r run) touches(scripts ...*unicode.RangeTable) bool {
	return unicode.In(r.prev, scripts...) || unicode.In(r.next, scripts...)
}

func (r run) splitsWord() bool { return isASCIILetter(r.prev) && isASCIILetter(r.next) }

// isGenerated recognises the zero-width spaces that common publishing tools write.
func (r run) isGenerated() bool {
	return r.prev == '@' || // bots quote a name without notifying its owner
		r.prev == '#' && unicode.IsDigit(r.next) || // or an issue without linking it
		r.prev == '…' || r.prev == '—' || // Asciidoctor
		r.prev == '[' && r.next == ']' || r.prev == '>' && r.next == '<' // a heading's empty anchor
}

// startsFile reports whether a file could begin at r. Tools put a line number, a
// diff marker, a quote or another file's end before it, but not a word.
func (r run) startsFile() bool {
	before := strings.TrimRight(r.before(), " ")
	last, _ := utf8.DecodeLastRuneInString(before)
	return !unicode.IsLetter(last) ||
		strings.HasSuffix(before, `\n`) || strings.HasSuffix(before, `\t`) || // in a JSON string
		strings.HasPrefix(r.after(), " / ") // Wikipedia sets coordinates apart with it
}

func isPictograph(r rune) bool {
	return r >= 0x1F000 && r <= 0x1FAFF || r >= 0x2190 && r <= 0x2BFF
}

func isASCIILetter(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' }
