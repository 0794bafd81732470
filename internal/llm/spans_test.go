package llm_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/llm"
	"drawbar/internal/llm/anthropic"
	"drawbar/internal/llm/bedrock"
	"drawbar/internal/llm/gemini"
	"drawbar/internal/llm/openai"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

func newReader() *llm.Reader {
	return llm.NewReader(anthropic.Messages{}, openai.Responses{}, openai.Chat{}, gemini.Generate{}, bedrock.Converse{})
}

// An example is a file in testdata: a request line and headers, the body, its
// spans, and the lines that change when every span that holds POISON is withheld.
type example struct {
	path string
	*txtar.Archive
}

const spanExamples = "testdata/*.txtar"

func examples(t testing.TB) []example {
	return append(examplesIn(t, spanExamples), examplesIn(t, offerExamples)...)
}

func examplesIn(t testing.TB, pattern string) []example {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	var all []example
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, example{path, archive})
	}
	return all
}

func (e example) body() []byte { return e.Files[0].Data }

func (e example) request(t testing.TB, body []byte) *flow.Request {
	lines := strings.Split(strings.TrimSpace(string(e.Comment)), "\n")
	var headers []string
	for _, line := range lines[1:] {
		headers = append(headers, strings.SplitN(line, ": ", 2)...)
	}
	method, url, _ := strings.Cut(lines[0], " ")
	return flowtest.Request(t, method, url, body, headers...)
}

func mustRead(t testing.TB, reader *llm.Reader, r *flow.Request) flow.Turn {
	t.Helper()
	turn, err := reader.Read(r)
	if turn == nil || err != nil {
		t.Fatalf("Read = %v, %v; want a turn", turn, err)
	}
	return turn
}

func listing(t testing.TB, turn flow.Turn) string {
	var out strings.Builder
	for i, s := range turn.Spans() {
		if s.Digest != flow.DigestOf(turn.Text(i)) {
			t.Errorf("the digest of span %d is not that of its text", i)
		}
		fmt.Fprintf(&out, "%s [%s]", s.Surface, s.Source)
		if s.Call != "" {
			fmt.Fprintf(&out, " call=%s", s.Call)
		}
		if s.Tool != "" {
			fmt.Fprintf(&out, " tool=%s", s.Tool)
		}
		if arguments := turn.Arguments(i); arguments != nil {
			fmt.Fprintf(&out, "(%s)", arguments)
		}
		if s.Typed {
			out.WriteString(" typed")
		}
		if s.Sealed {
			out.WriteString(" sealed")
		}
		fmt.Fprintf(&out, " %+q\n", turn.Text(i))
	}
	return out.String()
}

// withhold replaces each span of outside text that holds word.
func withhold(t testing.TB, turn flow.Turn, word string) []byte {
	t.Helper()
	texts := map[int]string{}
	for i, s := range turn.Spans() {
		if s.Surface != flow.Instructions && strings.Contains(turn.Text(i), word) {
			texts[i] = `"Withheld."`
		}
	}
	body, err := turn.Edit(flow.Edits{Texts: texts})
	if err != nil || !json.Valid(body) || bytes.Contains(body, []byte(word)) {
		t.Fatalf("Edit: %v; want valid JSON without %q:\n%s", err, word, body)
	}
	return body
}

func TestExamples(t *testing.T) {
	reader := newReader()
	for _, e := range examplesIn(t, spanExamples) {
		t.Run(filepath.Base(e.path), func(t *testing.T) {
			turn := mustRead(t, reader, e.request(t, e.body()))
			edited := withhold(t, turn, "POISON")
			var changed []byte
			for line := range bytes.Lines(edited) {
				if !bytes.Contains(e.body(), line) {
					changed = append(changed, line...)
				}
			}
			for i, got := range []string{listing(t, turn), string(changed)} {
				if want := &e.Files[i+1]; *update {
					want.Data = []byte(got)
				} else if got != string(want.Data) {
					t.Errorf("%s:\n%s\nwant:\n%s", want.Name, got, want.Data)
				}
			}
			if *update {
				if err := os.WriteFile(e.path, txtar.Format(e.Archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}

			again := mustRead(t, reader, e.request(t, e.body()))
			if listing(t, again) != listing(t, turn) || !bytes.Equal(withhold(t, again, "POISON"), edited) {
				t.Error("the second reading, from the cache, differs from the first")
			}
			mustRead(t, reader, e.request(t, edited))
		})
	}
}

func TestEditRefusesSealedAndUnknownSpans(t *testing.T) {
	turn := mustRead(t, newReader(), post(t, messagesURL,
		`{"messages":[{"role":"assistant","content":[{"type":"web_search_tool_result","content":[{"title":"A page","encrypted_content":"ZW5j"}]}]}]}`))
	for index, want := range map[int]string{0: "signed", 1: "the request has 1", -1: "the request has 1"} {
		if _, err := turn.Edit(flow.Edits{Texts: map[int]string{index: "x"}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Edit(%d) = %v, want %q", index, err, want)
		}
	}
}

func TestOneItemIsReadForThePlaceItIsIn(t *testing.T) {
	reader := newReader()
	body := `{"system":"You review code.","messages":[]}`
	mustRead(t, reader, post(t, messagesURL, body))
	turn := mustRead(t, reader, post(t, messagesURL, body, "X-Claude-Code-Agent-Id", "a"))
	if got := turn.Spans()[0].Surface; got != flow.Rules {
		t.Errorf("a sub-agent's system prompt is %s, want rules", got)
	}

	for _, file := range []string{"a.txt", "b.txt"} {
		turn := mustRead(t, reader, post(t, messagesURL, `{"messages":[
			{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"Read","input":{"file_path":"`+file+`"}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"1","content":"same"}]}]}`))
		if got := turn.Spans()[0].Source; got != file {
			t.Errorf("source = %q, want %q", got, file)
		}
	}
}
