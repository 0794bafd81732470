package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is an argument or a here-document, as the program receives it.
type word struct {
	value   string
	holes   []*Hole
	expands bool // it may stand for several names
}

// isFile reports whether w names one ordinary file or folder.
func (w word) isFile() bool {
	return w.value != "" && !w.expands && len(w.holes) == 0 && w.value[0] != '-' &&
		!strings.HasPrefix(w.value, "/dev/") && !strings.HasPrefix(w.value, "/proc/")
}

// A quoting is one of the shell's ways to write text.
type quoting struct {
	escapable string // what a backslash escapes
	quote     func(string) string
}

const anything = "*"

var (
	bare     = quoting{anything, quoteBare}
	single   = quoting{"", quoteSingle}
	double   = quoting{"$`\"\\\n", quoteDouble}
	document = quoting{"$`\\\n", quoteDocument}
	verbatim = quoting{"", func(text string) string { return text }}
)

// A builder gathers a word from its parts.
type builder struct {
	*parsed
	word
	text strings.Builder
}

func (b *builder) done() word {
	b.value = b.text.String()
	return b.word
}

func (p *parsed) word(w *syntax.Word) word {
	b := &builder{parsed: p}
	b.parts(w.Parts, bare)
	return b.done()
}

func (p *parsed) document(r *syntax.Redirect) word {
	b, how := &builder{parsed: p}, document
	if unquoted := r.Word.Lit(); unquoted == "" || strings.Contains(unquoted, `\`) {
		how = verbatim
	}
	if r.Hdoc != nil {
		b.parts(r.Hdoc.Parts, how)
	}
	end := p.word(r.Word).value
	for _, hole := range b.word.holes {
		if strings.Contains(end, hole.Text) {
			hole.quote = nil // it could end the document
		}
	}
	return b.done()
}

func (b *builder) parts(parts []syntax.WordPart, how quoting) {
	for _, part := range parts {
		start, end := int(part.Pos().Offset()), int(part.End().Offset())
		switch part := part.(type) {
		case *syntax.Lit:
			b.expands = b.expands || how.escapable == anything && strings.ContainsAny(part.Value, "*?[{")
			b.literal(part.Value, start, end, how)
		case *syntax.SglQuoted:
			if part.Dollar {
				b.plain = false
			} else {
				b.literal(part.Value, start, end, single)
			}
		case *syntax.DblQuoted:
			b.parts(part.Parts, double)
		default:
			b.plain, b.expands = false, true
		}
	}
}

// literal adds raw, which the parser read between start and end.
func (b *builder) literal(raw string, start, end int, how quoting) {
	find := func(offset int) int {
		i, _ := slices.BinarySearchFunc(b.parsed.holes, offset, func(h *Hole, offset int) int { return h.At - offset })
		return i
	}
	holes := b.parsed.holes[find(start):find(max(start, end))]
	for i, escaped := 0, false; i < len(raw); i++ {
		if len(holes) > 0 && strings.HasPrefix(raw[i:], holes[0].Name) {
			// A backslash before it would act on the first character of the text.
			if holes[0].at = b.text.Len(); !escaped {
				holes[0].quote = how.quote
			}
			b.word.holes, holes = append(b.word.holes, holes[0]), holes[1:]
		}
		escapes := !escaped && raw[i] == '\\' && how.escapable != "" && i+1 < len(raw)
		dropped := escapes && (how.escapable == anything || strings.IndexByte(how.escapable, raw[i+1]) >= 0) || escaped && raw[i] == '\n'
		if escaped = escapes; !dropped {
			b.text.WriteByte(raw[i])
		}
	}
}

// quoteAll finds the quoting of the holes inside loops, substitutions and the like. Backquotes undo a layer of escapes, so those stay unknown.
func (p *parsed) quoteAll(file *syntax.File) {
	documents := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			return !node.Backquotes
		case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd:
			return false
		case *syntax.Redirect:
			if node.Hdoc != nil {
				documents[node.Hdoc] = true
				p.document(node)
			}
		case *syntax.Word:
			if !documents[node] {
				p.word(node)
			}
		}
		return true
	})
}
