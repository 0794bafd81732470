package detect

import "iter"

// maxDepth is how many layers of encoding are undone.
const maxDepth = 3

// A layer is the text itself, or what one of its passages decodes to.
type layer struct {
	encoded // start and end are those of the outermost encoding
	depth   int
}

// locate turns offsets in the layer into offsets in the whole text.
func (l layer) locate(start, end int) (int, int) {
	if l.depth > 0 {
		return l.start, l.end
	}
	return start, end
}

// layers yields text, and then what base64, hex and percent-encoding hide in it. Each
// decoder reads a byte once and writes less than it read, so the whole is linear in size.
func layers(text string) iter.Seq[layer] {
	return func(yield func(layer) bool) { layer{encoded: encoded{text: text}}.walk(yield) }
}

func (l layer) walk(yield func(layer) bool) bool {
	if !yield(l) {
		return false
	}
	inner := func(e encoded) bool {
		e.start, e.end = l.locate(e.start, e.end)
		return layer{e, l.depth + 1}.walk(yield)
	}
	return l.depth == maxDepth || findBase64(l.text, inner) && findHexPairs(l.text, inner) && findPercent(l.text, inner)
}
