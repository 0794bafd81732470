//go:build linux || darwin

package worker

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/onnx"
)

// serve answers the setup and then each batch. It returns only with an error.
func serve(setup wire.Setup, batches <-chan wire.Batch, replies io.Writer) error {
	answer := func(logits [][]float32, err error) error {
		if err != nil {
			return wire.Write(replies, wire.Reply{Error: err.Error()})
		}
		return wire.Write(replies, wire.Reply{Logits: logits})
	}
	models, err := load(setup)
	err = errors.Join(err, answer(nil, err))
	for err == nil {
		err = answer(classify(models, <-batches))
	}
	return err
}

func load(setup wire.Setup) ([]*onnx.Classifier, error) {
	if setup.Version != wire.Version {
		return nil, fmt.Errorf("drawbar speaks protocol %d and drawbar-model speaks %d\nhint: install both from the same release", setup.Version, wire.Version)
	}
	// Before the library is opened, since opening it runs its code.
	if err := leaveNetwork(); err != nil {
		return nil, fmt.Errorf("cut the model worker off from the network: %w", err)
	}
	runtime, err := onnx.Load(setup.Runtime)
	if err != nil {
		return nil, err
	}
	models := make([]*onnx.Classifier, len(setup.Models))
	for i, model := range setup.Models {
		var options onnx.Options
		if setup.CoreML {
			options = onnx.Options{CoreML: true, Length: model.MaxLength}
		}
		if models[i], err = runtime.Open(model.Path, options); err != nil {
			return nil, err
		}
	}
	return models, nil
}

// classify runs the sequences one at a time. A quantised model scales its activations
// by the whole tensor, so in a shared one a passage's score would depend on its neighbours.
func classify(models []*onnx.Classifier, batch wire.Batch) ([][]float32, error) {
	if batch.Model < 0 || batch.Model >= len(models) {
		return nil, fmt.Errorf("there is no model %d", batch.Model)
	}
	var rows [][]float32
	for _, ids := range batch.Sequences {
		logits, err := models[batch.Model].Logits(ids, batch.Pad)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(logits, func(x float32) bool { return math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) }) {
			return nil, fmt.Errorf("the model gave the logits %v", logits)
		}
		rows = append(rows, logits)
	}
	return rows, nil
}
