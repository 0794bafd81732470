// Package marker finds the files and other outside text that agents paste into a
// prompt, by the lines that they put around them.
//
// Any file can hold a copy of such a line, so a marker only ever makes text more
// suspect. A section runs to the last closing marker in the string, or to the end
// of it, or to the start of another section; and unrelated kinds are found
// independently, so a forged marker adds a span and takes nothing from another.
package marker

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Space is the white space that is left out between sections.
const Space = " \t\r\n"

// A Section is a part of a string, its markers included.
type Section struct {
	Start, End int
	// Overlap is where the opening line of the next section ends, if that cut this one
	// short. It is read with both, or a forged one could finish a sentence unseen.
	Overlap  int
	Surface  flow.Surface // empty for the text between marked sections
	Source   string
	CallOf   string // the tool, if this reports a call. Source is then its arguments.
	ResultOf bool   // this is a call's result, and Source is the tool
}

// A kind is one way in which an agent introduces outside text.
type kind struct {
	needle  string                // in the opening line; a quick first test
	opener  func() *regexp.Regexp // matches from the start of that line, and no more than a few lines
	surface flow.Surface
	source  string // expanded with the opener's groups
	callOf  string // likewise
	answers bool
	ownLine bool // the opening line is the agent's own words, and no part of the section

	// closer ends a section, at its last occurrence. Without one, the next section of the family does.
	closer string
	// guard starts a line that ends with the opener's first group. No section starts before the last such line.
	guard string
}

// A family is kinds that follow one another in a string with nothing to close them.
type family []kind

// Split cuts a prompt into sections, which may overlap, and leave out only white
// space. It stops cutting at the limit'th marker of a kind.
func Split(text string, limit int) []Section {
	marked := find(text, families, limit)
	nameCodexRules(text, marked)
	var all []Section
	at := 0
	for _, s := range marked {
		if s.Start > at {
			all = append(all, Section{Start: at, End: s.Start})
		}
		all, at = append(all, s), max(at, s.End)
	}
	return trimmed(text, append(all, Section{Start: at, End: len(text)}))
}

// RulesFiles finds the rules files that an agent has appended to a tool's result.
func RulesFiles(text string, limit int) []Section {
	return trimmed(text, find(text, appended, limit))
}

func trimmed(text string, sections []Section) []Section {
	for i, s := range sections {
		s.End = s.Start + len(strings.TrimRight(s.of(text), Space))
		s.Start = s.End - len(strings.TrimLeft(s.of(text), Space))
		sections[i] = s
	}
	return slices.DeleteFunc(sections, func(s Section) bool { return s.Start == s.End })
}

func (s Section) of(text string) string { return text[s.Start:s.End] }

func find(text string, families []family, limit int) []Section {
	var sections []Section
	for _, f := range families {
		sections = append(sections, f.sections(text, limit)...)
	}
	slices.SortStableFunc(sections, byStart)
	return sections
}

func byStart(a, b Section) int { return a.Start - b.Start }

// An opening is a section whose End is, so far, the earliest that it may end.
type opening struct {
	Section
	lineEnd int
	closed  bool
}

func (f family) sections(text string, limit int) []Section {
	var openings []opening
	for i := range f {
		openings = append(openings, f[i].openings(text, limit)...)
	}
	slices.SortStableFunc(openings, func(a, b opening) int { return byStart(a.Section, b.Section) })

	var sections []Section
	var last opening
	for _, o := range openings {
		if o.Start < last.End {
			continue
		}
		if sections != nil && !last.closed {
			sections[len(sections)-1].End, sections[len(sections)-1].Overlap = o.Start, o.lineEnd
		}
		sections, last = append(sections, o.Section), o
	}
	if sections != nil && !last.closed {
		sections[len(sections)-1].End = max(last.End, endOfContent(text))
	}
	return sections
}

func (k *kind) openings(text string, limit int) []opening {
	var openings []opening
	var guards map[string]int
	closer := -1
	for start, end := range linesWith(text, k.needle) {
		if start < closer {
			continue
		}
		match := k.opener().FindStringSubmatchIndex(text[start:])
		if match == nil {
			continue
		}
		if openings == nil {
			guards, closer = k.guards(text), k.lastCloser(text)
		}
		expand := func(template string) string {
			return string(k.opener().ExpandString(nil, template, text[start:], match))
		}
		o := opening{lineEnd: end, Section: Section{
			Start: start, End: end, Surface: k.surface, Source: cmp.Or(expand(k.source), "a file"), CallOf: expand(k.callOf), ResultOf: k.answers,
		}}
		if k.ownLine && openings == nil { // a later one may be a file's
			o.Start = end
		}
		if closer > start {
			o.End, o.closed = closer, true
		} else if k.guard != "" {
			o.End = max(end, guards[k.guard+expand("$1")])
		}
		if openings = append(openings, o); len(openings) == limit {
			break
		}
	}
	return openings
}

func (k *kind) lastCloser(text string) int {
	if at := strings.LastIndex(text, k.closer); k.closer != "" && at >= 0 {
		return at + len(k.closer)
	}
	return -1
}

// guards maps each guard line to the end of its last occurrence.
func (k *kind) guards(text string) map[string]int {
	if k.guard == "" {
		return nil
	}
	ends := map[string]int{}
	for start, end := range linesWith(text, k.guard) {
		ends[text[start:end]] = end
	}
	return ends
}

// linesWith yields the start and end of each line that holds needle.
func linesWith(text, needle string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; ; {
			found := strings.Index(text[at:], needle)
			if found < 0 {
				return
			}
			start := at + strings.LastIndexByte(text[at:at+found], '\n') + 1
			line, _, _ := strings.Cut(text[start:], "\n")
			if at = start + len(line); !yield(start, at) {
				return
			}
		}
	}
}

// endOfContent leaves out the agent's closing tags at the very end of text, so
// that they survive when the last section is withheld.
func endOfContent(text string) int {
	for _, tag := range closingTags {
		text = strings.TrimSuffix(strings.TrimRight(text, Space), tag)
	}
	return len(text)
}
