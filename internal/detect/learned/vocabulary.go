package learned

import "unicode/utf8"

// The vocabulary starts with these.
const (
	startOfText = iota
	unknownWord
	foreignWord
)

const (
	idBits   = 15
	idMask   = 1<<idBits - 1
	maxWords = idMask * 3 / 4
)

// A vocabulary is a hash table small enough to stay in the processor's cache, which a map
// of strings is not. A slot has a word's id and the top of its hash, so about one unknown
// word in 50,000 passes for a known one.
type vocabulary [1 << idBits]uint32

// slot returns the word's place, which holds 0 if it is absent, and its mark.
func (v *vocabulary) slot(word []byte) (place *uint32, mark uint32) {
	var hash uint64
	for _, c := range word {
		hash = (hash ^ hash>>29 ^ uint64(c)) * 0x9E37_79B9_7F4A_7C15
	}
	mark = uint32(hash>>32) &^ idMask
	for i := hash >> 32; ; i++ {
		if place = &v[i&idMask]; *place == 0 || *place&^idMask == mark {
			return place, mark
		}
	}
}

func (v *vocabulary) add(word string, id int) {
	if place, mark := v.slot([]byte(word)); id != startOfText {
		*place = mark | uint32(id)
	}
}

func (v *vocabulary) id(word []byte) int32 {
	if place, _ := v.slot(word); *place != 0 {
		return int32(*place & idMask)
	}
	if word[0] >= utf8.RuneSelf {
		return foreignWord
	}
	return unknownWord
}
