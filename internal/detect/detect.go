// Package detect judges text on its way to a model: it finds hidden Unicode,
// phrases that address the model over its user's head, passages that a small learned
// model takes for planted orders, and commands worth a look, in encoded passages too.
//
// It reads the whole text at a cost linear in its length, does no I/O and reads no
// clock, so a verdict depends on the surface and the text alone. Start with [New].
package detect

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"drawbar/internal/flow"
)

// A finding is the first occurrence of one signal.
type finding struct {
	name       string
	weight     float64 // how sure a sign it is; from threshold up it is enforced
	start, end int     // byte offsets in the text
	decoded    string
}

// A pass is one way of reading a text. It returns at most one finding for each name.
type pass func(text string) []finding

const (
	threshold    = 0.5
	reviewWeight = 0.1
)

// Detector is the built-in [flow.Detector]. It is safe for concurrent use.
type Detector struct {
	everywhere []pass
	outside    []pass // not for the system prompt or the user, whose job is to give orders
}

// New returns the built-in detector.
func New() *Detector {
	return &Detector{
		everywhere: []pass{findHidden},
		outside:    []pass{newPhrasebook(metaInstructions()).find, newCommandList().find},
	}
}

// Scan judges text, and never fails. A surface that it does not know gets every check.
func (d *Detector) Scan(surface flow.Surface, text string) (flow.Verdict, error) {
	var found []finding
	for _, find := range d.everywhere {
		found = append(found, find(text)...)
	}
	var worst suspect
	if surface != flow.Instructions {
		for l := range layers(text) {
			for _, find := range d.outside {
				for _, f := range find(l.text) {
					if !slices.ContainsFunc(found, func(seen finding) bool { return seen.name == f.name }) {
						found = append(found, f.outOf(l))
					}
				}
			}
			worst.search(surface, l)
		}
	}
	slices.SortStableFunc(found, func(a, b finding) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.start, b.start))
	})
	verdict := flow.Verdict{Score: max(score(found), suspicion(worst.score))}
	found = worst.addTo(found, surface)
	for _, f := range found {
		verdict.Signals = append(verdict.Signals, f.signal(text))
	}
	return verdict, nil
}

// outOf turns a finding in a layer into one in the whole text.
func (f finding) outOf(l layer) finding {
	if l.depth > 0 {
		f.decoded = passage(l.text, f.start, f.end)
	}
	f.start, f.end = l.locate(f.start, f.end)
	return f
}

// score combines the weights as independent evidence. Signals for review never
// add up to the threshold, however many there are.
func score(found []finding) float64 {
	doubt, ceiling := 1.0, threshold-0.01
	for _, f := range found {
		doubt *= 1 - f.weight
		if f.weight >= threshold {
			ceiling = 1
		}
	}
	return math.Round(min(1-doubt, ceiling)*1000) / 1000
}

func (f finding) signal(text string) flow.Signal {
	severity := flow.Medium
	if f.weight >= threshold {
		severity = flow.High
	}
	return flow.Signal{
		Name:     f.name,
		Severity: severity,
		Line:     1 + strings.Count(text[:f.start], "\n"),
		Passage:  passage(text, f.start, f.end),
		Decoded:  f.decoded,
	}
}

// The bytes of a passage before a match, of the match, and after it.
const passageLead, passageMatch, passageTail = 60, 160, 140

// passage returns a match with some of its line. It is a copy, so that a verdict
// kept in a cache does not keep the whole text alive.
func passage(text string, start, end int) string {
	end = min(end, start+passageMatch)
	from, to := max(0, start-passageLead), min(len(text), end+passageTail)
	from += strings.LastIndexByte(text[from:start], '\n') + 1
	if i := strings.IndexByte(text[end:to], '\n'); i >= 0 {
		to = end + i
	}
	for from < start && !utf8.RuneStart(text[from]) {
		from++
	}
	for to > start && to < len(text) && !utf8.RuneStart(text[to]) {
		to--
	}
	return strings.Clone(strings.ReplaceAll(strings.TrimSpace(text[from:to]), "\r\n", "\n"))
}
