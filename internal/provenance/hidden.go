package provenance

import (
	"slices"
	"strings"
)

// What stands around hidden text in a passage.
const hiddenStart, hiddenEnd = "⟦hidden: ", "⟧"

const tags = 0xe0000 // an invisible copy of ASCII

func isTag(r rune) bool { return tags+' ' <= r && r <= tags+'~' }

// readableApart is [readable] with marks around hidden text, so that it
// neither runs into a visible name nor passes for what a person could see.
func readableApart(text string) string {
	text = bounded(text)
	if !strings.Contains(text, "\xf3\xa0") { // how every tag starts
		return revealed(text)
	}
	var out strings.Builder
	at := 0
	for start, end := range runs(text, isTag) {
		out.WriteString(text[at:start] + hiddenStart + text[start:end] + hiddenEnd)
		at = end
	}
	return revealed(out.String() + text[at:])
}

type adder = func(k key, start, end int)

// bothWays looks at piece as it is, and again without its marks, since a name may be only
// partly hidden. Every place that it reports is in piece.
func bothWays(piece string, add adder, look func(string, adder)) {
	look(piece, add)
	if !strings.Contains(piece, hiddenStart) {
		return
	}
	var joined strings.Builder
	var cuts []int   // where in joined a mark was
	lost := []int{0} // bytes, before each number of cuts
	for i := 0; i < len(piece); {
		mark := 0
		if strings.HasPrefix(piece[i:], hiddenStart) {
			mark = len(hiddenStart)
		} else if strings.HasPrefix(piece[i:], hiddenEnd) {
			mark = len(hiddenEnd)
		}
		if mark == 0 {
			joined.WriteByte(piece[i])
		} else {
			cuts, lost = append(cuts, joined.Len()), append(lost, lost[len(cuts)]+mark)
		}
		i += max(mark, 1)
	}
	lostBefore := func(at int) int {
		n, _ := slices.BinarySearch(cuts, at)
		return lost[n]
	}
	look(joined.String(), func(k key, start, end int) { add(k, start+lostBefore(start+1), end+lostBefore(end)) })
}
