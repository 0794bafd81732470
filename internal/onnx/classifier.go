//go:build linux || darwin

package onnx

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"
)

// The inputs that Hugging Face's exporters give a sequence classifier.
const (
	inputIDs      = "input_ids"
	attentionMask = "attention_mask"
	tokenTypeIDs  = "token_type_ids"
)

// Options say how a model is run. The zero value is one CPU thread and free shapes.
type Options struct {
	Length int  // if set, the graph is compiled for this many tokens, and shorter input is padded
	CoreML bool // run what CoreML supports there; it takes only fixed shapes, so set Length
}

// A Classifier is a loaded model that maps a sequence of tokens to logits.
type Classifier struct {
	runtime *Runtime
	session uintptr
	inputs  []port
	output  port
}

// Open loads the model file at path.
func (r *Runtime) Open(path string, options Options) (*Classifier, error) {
	model, err := r.open(path, nil, false)
	if err == nil && options.Length > 0 {
		// Free sizes are fixed by name, and only a loaded model tells its names.
		sizes := map[string]int{}
		for _, input := range model.inputs {
			sizes[input.symbols[0]], sizes[input.symbols[1]] = 1, options.Length
		}
		delete(sizes, "")
		r.release(releaseSession, model.session)
		model, err = r.open(path, sizes, options.CoreML)
	}
	if err != nil {
		return nil, fmt.Errorf("load the model %q: %w", path, err)
	}
	return model, nil
}

func (r *Runtime) open(path string, sizes map[string]int, coreML bool) (*Classifier, error) {
	var options uintptr
	c := r.calls()
	c.do(createSessionOptions, uintptr(unsafe.Pointer(&options)))
	defer r.release(releaseSessionOptions, options)
	c.do(setIntraOpNumThreads, options, 1)
	c.do(disableMemPattern, options) // it keeps a plan for every length seen
	for name, size := range sizes {
		c.do(addFreeDimensionOverrideByName, options, uintptr(unsafe.Pointer(cString(name))), uintptr(size))
	}
	if coreML {
		keys := []*byte{cString("ModelFormat"), cString("RequireStaticInputShapes")}
		values := []*byte{cString("MLProgram"), cString("1")}
		c.do(sessionOptionsAppendExecutionProvider, options, uintptr(unsafe.Pointer(cString("CoreML"))),
			uintptr(unsafe.Pointer(&keys[0])), uintptr(unsafe.Pointer(&values[0])), uintptr(len(keys)))
	}
	m := &Classifier{runtime: r}
	c.do(createSession, r.env, uintptr(unsafe.Pointer(cString(path))), options, uintptr(unsafe.Pointer(&m.session)))
	m.inputs = c.ports(m.session, sessionGetInputCount, sessionGetInputName, sessionGetInputTypeInfo)
	outputs := c.ports(m.session, sessionGetOutputCount, sessionGetOutputName, sessionGetOutputTypeInfo)
	if c.err == nil {
		c.err = checkInputs(m.inputs)
	}
	if c.err == nil {
		m.output, c.err = logitsOf(outputs)
	}
	if c.err != nil {
		r.release(releaseSession, m.session)
		return nil, c.err
	}
	return m, nil
}

func named(ports []port, name string) int {
	return slices.IndexFunc(ports, func(p port) bool { return p.name == name })
}

func checkInputs(inputs []port) error {
	if named(inputs, inputIDs) < 0 {
		return errors.New("it has no input named " + inputIDs)
	}
	for _, input := range inputs {
		if input.name != inputIDs && input.name != attentionMask && input.name != tokenTypeIDs {
			return fmt.Errorf("it needs the input %q, which a sequence classifier does not take", input.name)
		}
		if len(input.shape) != 2 || input.element != typeInt32 && input.element != typeInt64 {
			return fmt.Errorf("its input %q is not a matrix of 32-bit or 64-bit integers", input.name)
		}
	}
	return nil
}

func logitsOf(outputs []port) (port, error) {
	if len(outputs) == 0 {
		return port{}, errors.New("it has no output")
	}
	output := outputs[max(0, named(outputs, "logits"))]
	if len(output.shape) > 2 {
		return port{}, fmt.Errorf("it is not a sequence classifier: its output %q has values for every token", output.name)
	}
	if output.element != typeFloat32 {
		return port{}, fmt.Errorf("its output %q is not float32", output.name)
	}
	return output, nil
}

// Logits runs the model on one sequence, which has its special tokens. If the
// model's length is fixed, the sequence is filled up with pad.
func (m *Classifier) Logits(ids []int32, pad int32) ([]float32, error) {
	length := int(m.inputs[named(m.inputs, inputIDs)].shape[1])
	if length <= 0 {
		length = len(ids)
	}
	if len(ids) == 0 || len(ids) > length {
		return nil, fmt.Errorf("run the model on %d tokens: it takes from 1 to %d", len(ids), length)
	}
	padding := length - len(ids)
	rows := map[string][]int32{
		inputIDs:      slices.Concat(ids, slices.Repeat([]int32{pad}, padding)),
		attentionMask: slices.Concat(slices.Repeat([]int32{1}, len(ids)), make([]int32, padding)),
		tokenTypeIDs:  make([]int32, length),
	}

	c := m.runtime.calls()
	names, values := make([]*byte, len(m.inputs)), make([]uintptr, len(m.inputs))
	for i, input := range m.inputs {
		names[i], values[i] = cString(input.name), c.newRow(input.element, rows[input.name])
		defer c.release(releaseValue, values[i])
	}
	var output uintptr
	outputName := cString(m.output.name)
	c.do(run, m.session, 0, uintptr(unsafe.Pointer(&names[0])), uintptr(unsafe.Pointer(&values[0])), uintptr(len(values)),
		uintptr(unsafe.Pointer(&outputName)), 1, uintptr(unsafe.Pointer(&output)))
	defer c.release(releaseValue, output)
	logits := c.floats(output)
	if c.err != nil {
		return nil, fmt.Errorf("run the model on %d tokens: %w", len(ids), c.err)
	}
	return logits, nil
}
