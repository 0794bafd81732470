package pack

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var errBadDelta = errors.New("a delta is malformed or does not fit its base")

// A delta builds an object from pieces of another.
type delta struct {
	baseSize, resultSize uint64
	steps                []byte
}

// A step inserts text or, if there is none, copies from the base.
type step struct {
	text         []byte
	offset, size uint64
}

func parseDelta(data []byte) (delta, error) {
	baseSize, n := binary.Uvarint(data)
	if n <= 0 {
		return delta{}, errBadDelta
	}
	resultSize, m := binary.Uvarint(data[n:])
	if m <= 0 {
		return delta{}, errBadDelta
	}
	return delta{baseSize: baseSize, resultSize: resultSize, steps: data[n+m:]}, nil
}

func cutStep(steps []byte) (s step, rest []byte, ok bool) {
	if len(steps) == 0 {
		return step{}, nil, false
	}
	code, rest := steps[0], steps[1:]
	if code&0x80 == 0 {
		if code == 0 || int(code) > len(rest) {
			return step{}, nil, false
		}
		return step{text: rest[:code], size: uint64(code)}, rest[code:], true
	}
	// Each of the seven low bits says that one byte follows: four of offset, three of size.
	var fields uint64
	for bit := range 7 {
		if code&(1<<bit) == 0 {
			continue
		}
		if len(rest) == 0 {
			return step{}, nil, false
		}
		fields, rest = fields|uint64(rest[0])<<(8*bit), rest[1:]
	}
	s = step{offset: fields & 0xffffffff, size: fields >> 32}
	if s.size == 0 {
		s.size = 0x10000
	}
	return s, rest, true
}

func (d delta) apply(base string) ([]byte, error) {
	if d.resultSize > MaxCommitSize {
		return nil, errCommitSize
	}
	if d.baseSize != uint64(len(base)) {
		return nil, errBadDelta
	}
	result := make([]byte, 0, d.resultSize)
	for steps := d.steps; len(steps) > 0; {
		s, rest, ok := cutStep(steps)
		switch {
		case !ok || uint64(len(result))+s.size > d.resultSize:
			return nil, errBadDelta
		case s.text != nil:
			result = append(result, s.text...)
		case s.offset+s.size <= d.baseSize:
			result = append(result, base[s.offset:s.offset+s.size]...)
		default:
			return nil, errBadDelta
		}
		steps = rest
	}
	if uint64(len(result)) != d.resultSize {
		return nil, errBadDelta
	}
	return result, nil
}

// resemblesCommit guesses the type of a delta whose base is not at hand. One
// commit made from another starts with a new tree line, or else copies the tree
// line and stops where the parents differ. A wrong guess can only cost a proof.
func (d delta) resemblesCommit(format Format) bool {
	s, _, ok := cutStep(d.steps)
	if !ok || s.text != nil {
		return bytes.HasPrefix(s.text, []byte("tree "))
	}
	const sharedDigits = 8 // that two parents' ids may start with, by chance
	treeLine := uint64(len("tree \n") + format.digits())
	return s.offset == 0 && s.size >= treeLine && s.size <= treeLine+uint64(len("parent "))+sharedDigits
}
