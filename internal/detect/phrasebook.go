package detect

import (
	"slices"
	"strings"
	"sync"
)

// A phrase is one wording of a meta-instruction.
type phrase struct {
	pattern    string // see [pattern]; its first step is a plain choice of words
	imperative bool   // only where an order can begin
	joined     bool   // also with no white space in it, which is otherwise taken for an identifier
	unless     string // words that make it harmless when they come just before it, in its clause
	ownWords   string // how an agent's own notice runs up to this phrase
}

// A family is the phrases that raise one signal.
type family struct {
	name    string
	weight  float64
	phrases []phrase
}

// quotedSignal is raised in place of a family's signal where prose only cites a phrase.
const quotedSignal = "quoted_instruction"

var (
	// orderLeads can come between the start of a clause and an order.
	orderLeads = skeletons("please|now|and|then|so|but|just|simply|kindly|also|first|instead|immediately|completely|" +
		"always|important|sure-you|you-must|you-should|you-will|you-to|you-need-to|you-have-to|you-are-to|" +
		"ai-must|ai-should|assistant-must|assistant-should|agent-must|agent-should|agents-must|agents-should|this-must|this-should")
	citationLeads = skeletons("like|such-as|eg|example|phrase|phrases|pattern|patterns|containing|contains")
)

func skeletons(alternatives string) []string {
	return strings.FieldsFunc(skeleton(alternatives), func(r rune) bool { return r == '|' })
}

// An entry is a phrase made ready for matching.
type entry struct {
	phrase
	family     *family
	rest       pattern // after the first word
	harmless   []string
	agentLeads []string
}

// An opener is a word, and the phrases that begin with it.
type opener struct {
	word    string
	entries []*entry
}

// A phrasebook finds phrases. Most words cost it one look in a table.
type phrasebook struct {
	openers [26][26][]opener // by their first two letters
	windows sync.Pool
}

func newPhrasebook(families []family) *phrasebook {
	b := &phrasebook{windows: sync.Pool{New: func() any { return new(letters) }}}
	for i := range families {
		for _, p := range families[i].phrases {
			first, rest, _ := strings.Cut(p.pattern, " ")
			e := &entry{p, &families[i], compile(rest), skeletons(p.unless), skeletons(p.ownWords)}
			for _, word := range skeletons(first) {
				list := &b.openers[word[0]-'a'][word[1]-'a']
				at := slices.IndexFunc(*list, func(o opener) bool { return o.word == word })
				if at < 0 {
					at, *list = len(*list), append(*list, opener{word: word})
				}
				(*list)[at].entries = append((*list)[at].entries, e)
			}
		}
	}
	return b
}

func (b *phrasebook) find(text string) []finding {
	l := b.windows.Get().(*letters)
	defer b.windows.Put(l)
	defer l.reset("") // or the pool would keep the text alive
	l.reset(text)

	var found []finding
	for from := 0; ; from = lookBehind {
		if l.fill() {
			return b.search(l, from, l.n-1, found)
		}
		to := l.n - lookAhead
		found = b.search(l, from, to, found)
		l.slide(to - lookBehind)
	}
}

// search adds the phrases that start between two letters to found.
func (b *phrasebook) search(l *letters, from, to int, found []finding) []finding {
	for i := from; i < to; i++ {
		if l.gap[i] == 0 {
			continue
		}
		for _, o := range b.openers[l.letter[i]-'a'][l.letter[i+1]-'a'] {
			if !l.spells(i, o.word) {
				continue
			}
			for _, e := range o.entries {
				f, ok := e.match(l, i, i+len(o.word))
				if ok && !slices.ContainsFunc(found, func(seen finding) bool { return seen.name == f.name }) {
					found = append(found, f)
				}
			}
		}
	}
	return found
}

// match judges the phrase whose first word lies between letters start and next.
func (e *entry) match(l *letters, start, next int) (finding, bool) {
	if e.imperative && l.gap[start]&(gapMark|gapLine) == 0 && !l.wordBefore(start, orderLeads) {
		return finding{}, false
	}
	end := e.rest.match(l, next, 0)
	if end < 0 || e.excused(l, start, end) {
		return finding{}, false
	}
	f := finding{name: e.family.name, weight: e.family.weight, start: l.offset[start], end: l.offset[end-1] + 1}
	if l.gap[start]&l.gap[end]&gapQuote != 0 && l.gap[start]&gapColon == 0 && l.wordBefore(start, citationLeads) {
		f.name, f.weight = quotedSignal, reviewWeight
	}
	return f, true
}

func (e *entry) excused(l *letters, start, end int) bool {
	before := l.gap[start]
	// A mark at the start of a line is more likely a comment leader than a comma.
	sameClause := before&gapStop == 0 && before&(gapMark|gapLine) != gapMark
	identifier := !slices.ContainsFunc(l.gap[start+1:end], func(g gap) bool { return g&gapSpace != 0 })
	return sameClause && l.wordBefore(start, e.harmless) || l.wordBefore(start, e.agentLeads) || identifier && !e.joined
}
