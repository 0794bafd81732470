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

// A Model is safe for concurrent use.
type Model struct {
	weights
	packed  packedFilters
	vectors string
	words   vocabulary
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
	words := strings.Split(rest[count*width:], "\n")
	if len(words) != count || count > maxWords {
		return nil, fmt.Errorf("read the learned model: %d words for %d vectors, of at most %d", len(words), count, maxWords)
	}
	m.vectors, m.parts = rest[:count*width], make([]atomic.Pointer[parts], count)
	for id, word := range words {
		m.words.add(word, id)
	}
	m.packed.fill(&m.Filter)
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
