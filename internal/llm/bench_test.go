package llm_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

// history returns a request of 200 turns and about 1 MB of source code.
func history() []byte {
	const code = "// Close ends the stream, and reports whether any of it was left unread.\n" +
		"func (s *stream) Close() error {\n\tif s.left > 0 {\n\t\treturn fmt.Errorf(\"close %s: unread data\", s.name)\n\t}\n\treturn nil\n}\n\n"
	body := []byte(`{"model":"m","system":"You write Go.","messages":[{"role":"user","content":"Explain this."}`)
	for turn := range 200 {
		result, _ := json.Marshal(fmt.Sprintln("// part", turn) + strings.Repeat(code, 22))
		body = fmt.Appendf(body,
			`,{"role":"assistant","content":[{"type":"tool_use","id":"t%[1]d","name":"Read","input":{"file_path":"part%[1]d.go"}}]}`+
				`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"t%[1]d","content":%[2]s}]}`, turn, result)
	}
	return append(body, "]}"...)
}

// held is a body that is already in memory.
type held []byte

func (h held) Open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(h)), nil }
func (h held) Bytes(int64) ([]byte, error)  { return h, nil }

func BenchmarkRead(b *testing.B) {
	body := history()
	r := post(b, messagesURL, "")
	r.Body = held(body)
	b.Run("all new", func(b *testing.B) {
		b.SetBytes(int64(len(body)))
		for b.Loop() {
			mustRead(b, newReader(), r)
		}
	})
	b.Run("last turn new", func(b *testing.B) {
		b.SetBytes(int64(len(body)))
		reader, end := newReader(), bytes.LastIndex(body, []byte("return nil"))
		mustRead(b, reader, r)
		for i := 0; b.Loop(); i++ {
			copy(body[end:], fmt.Sprintf("%010d", i))
			mustRead(b, reader, r)
		}
	})
}

// BenchmarkEdit has a hundred tools and a hundred secrets, and has seen the history before.
func BenchmarkEdit(b *testing.B) {
	body, edits := []byte(`{"tools":[`), flow.Edits{Remove: []string{"tool50"}}
	for i := range 100 {
		body = fmt.Appendf(body, `{"name":"tool%d","description":"%s","input_schema":{"type":"object"}},`, i, strings.Repeat("Does a job. ", 80))
		edits.InCalls = append(edits.InCalls, flow.Swap{From: fmt.Sprintf("part%d.go", i), To: "hidden"})
	}
	r := post(b, messagesURL, "")
	r.Body = held(slices.Concat(body[:len(body)-1], []byte("],"), history()[1:]))
	turn := mustRead(b, newReader(), r)
	b.Run("offers", func(b *testing.B) {
		for b.Loop() {
			turn.Offers()
		}
	})
	b.Run("offered", func(b *testing.B) {
		for b.Loop() {
			turn.Offered("absent")
		}
	})
	b.Run("remove and swap", func(b *testing.B) {
		for b.Loop() {
			if _, err := turn.Edit(edits); err != nil {
				b.Fatal(err)
			}
		}
	})
}
