// Package learned is the built-in tier's model: a small network, embedded in the
// binary, that says how much a few sentences read like an order planted for an agent.
//
// Each word has a vector. Filters match runs of four words, a window keeps the strongest
// match of each filter, and a hidden layer weighs them. Text around a payload therefore
// does not dilute it. training/builtin makes the weights, and holds the model card.
package learned

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"drawbar/internal/flow"
)

//go:embed weights.bin
var builtin string

// The shape of the network, which the file repeats.
const (
	width   = 64 // of a word's vector
	span    = 4  // words under a filter
	filters = 128
	hidden  = 32
)

// The vocabulary starts with these.
const (
	startOfText = iota
	unknownWord
	foreignWord
)

// weights is the part of the file that follows its shape, in little-endian order.
// The words' vectors come next, as signed bytes, and then the words, one a line.
type weights struct {
	ToolResult, Rules, ToolDescription float32 // thresholds

	Filter     [span][filters][width]float32
	FilterBias [filters]float32
	Hidden     [filters][hidden]float32
	HiddenBias [hidden]float32
	Output     [hidden]float32
	OutputBias float32
}

// parts holds what one word adds to each filter, for each place that it can have under
// it: a byte for each filter, in which [zero] stands for 0.
type parts [span][filters / 8]uint64

const zero = 128

// A Model is safe for concurrent use.
type Model struct {
	weights
	vectors string
	ids     map[string]int32
	// Working these out is nearly all of the arithmetic, so it is done once for each word met.
	parts []atomic.Pointer[parts]
}

// Builtin returns the embedded model. It is read on first use.
var Builtin = sync.OnceValue(func() *Model {
	m, err := parse(builtin)
	if err != nil {
		panic(err) // no input leads here, and a build with such a file fails every test
	}
	return m
})

func parse(file string) (*Model, error) {
	m, r := new(Model), strings.NewReader(file)
	var shape struct{ Words, Width, Span, Filters, Hidden uint32 }
	if err := errors.Join(binary.Read(r, binary.LittleEndian, &shape), binary.Read(r, binary.LittleEndian, &m.weights)); err != nil {
		return nil, fmt.Errorf("read the learned model: %w", err)
	}
	if shape.Width != width || shape.Span != span || shape.Filters != filters || shape.Hidden != hidden {
		return nil, fmt.Errorf("read the learned model: unexpected shape %+v", shape)
	}
	rest, count := file[len(file)-r.Len():], int(shape.Words)
	if count <= foreignWord || len(rest)/width < count {
		return nil, fmt.Errorf("read the learned model's vectors: %w", io.ErrUnexpectedEOF)
	}
	m.vectors, m.ids, m.parts = rest[:count*width], make(map[string]int32, count), make([]atomic.Pointer[parts], count)
	for word := range strings.SplitSeq(rest[count*width:], "\n") {
		m.ids[word] = int32(len(m.ids))
	}
	if len(m.ids) != count {
		return nil, fmt.Errorf("read the learned model: %d words for %d vectors", len(m.ids), count)
	}
	return m, nil
}

// threshold is that of tool results for a surface that the model does not know.
func (m *Model) threshold(surface flow.Surface) float32 {
	switch surface {
	case flow.Rules:
		return m.Rules
	case flow.ToolDescription:
		return m.ToolDescription
	}
	return m.ToolResult
}

func (m *Model) id(word []byte) int32 {
	if id, ok := m.ids[string(word)]; ok {
		return id
	}
	if word[0] >= utf8.RuneSelf {
		return foreignWord
	}
	return unknownWord
}

func (m *Model) partsOf(id int32) *parts {
	if p := m.parts[id].Load(); p != nil {
		return p
	}
	var vector [width]float32
	for i := range vector {
		vector[i] = float32(int8(m.vectors[int(id)*width+i]))
	}
	p := new(parts)
	for place := range p {
		for f := range filters {
			part := uint8(dot(&m.Filter[place][f], &vector) + zero + 0.5)
			p[place][f/8] |= uint64(part) << (f % 8 * 8)
		}
	}
	m.parts[id].Store(p)
	return p
}

// dot keeps four sums, which a processor works on side by side.
func dot(x, y *[width]float32) float32 {
	var a, b, c, d float32
	for i := 0; i < width-3; i += 4 {
		a += x[i] * y[i]
		b += x[i+1] * y[i+1]
		c += x[i+2] * y[i+2]
		d += x[i+3] * y[i+3]
	}
	return a + b + c + d
}
