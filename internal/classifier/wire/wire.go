// Package wire is the protocol between Drawbar and its model worker.
//
// A frame is a 32-bit big-endian length and that many bytes of JSON. Drawbar sends
// one [Setup] and then any number of [Batch] frames, and the worker answers each with
// one [Reply] before the next is sent. The worker ends when its input does.
package wire

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// Program is the worker's name, as a file and as a process.
const Program = "drawbar-model"

// Version changes whenever a frame's meaning does, as the two programs can be installed apart.
const Version = 1

const maxFrame = 4 << 20

// Setup tells the worker what to load.
type Setup struct {
	Version int
	Runtime string // path of the shared library
	Models  []Model
	CoreML  bool
}

// A Model is one ONNX file.
type Model struct {
	Path      string
	MaxLength int // the most tokens in a sequence
}

// A Batch asks for the logits of sequences, which have their special tokens.
type Batch struct {
	Model     int // index in Setup.Models
	Pad       int32
	Sequences [][]int32
}

// A Reply has a row of logits for each sequence of a batch, or an error.
type Reply struct {
	Error  string
	Logits [][]float32
}

// Write sends message as one frame.
func Write(w io.Writer, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	return err
}

// Read fills message from the next frame.
func Read(r io.Reader, message any) error {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxFrame {
		return fmt.Errorf("a frame of %d bytes is over the limit of %d", size, maxFrame)
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(r, body); err != nil {
		return err
	}
	return json.Unmarshal(body, message)
}
