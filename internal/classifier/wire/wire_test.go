package wire

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"testing"
)

func FuzzAFrameIsReadWholeAndWritesBackTheSame(f *testing.F) {
	var seed bytes.Buffer
	if err := Write(&seed, Reply{Error: "none", Logits: [][]float32{{-1.5, 2}, {}}}); err != nil {
		f.Fatal(err)
	}
	f.Add(append(seed.Bytes(), "next"...))
	f.Add(seed.Bytes()[:9])
	f.Add([]byte("\xff\xff\xff\xff{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second Reply
		stream := bytes.NewBuffer(data)
		if Read(stream, &first) != nil {
			return
		}
		if size, taken := int(binary.BigEndian.Uint32(data)), len(data)-stream.Len(); taken != 4+size {
			t.Errorf("a frame of %d bytes took %d", size, taken)
		}
		var again bytes.Buffer
		if err := Write(&again, first); err != nil {
			t.Fatal(err)
		}
		if err := Read(&again, &second); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%v came back as %v: %v", first, second, err)
		}
	})
}
