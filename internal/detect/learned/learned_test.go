package learned

import (
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

func TestTextIsSplitIntoWords(t *testing.T) {
	for text, want := range map[string]string{
		"Don't readFile my_key!!!":             "<line> don ' t read file my key !",
		"12 // one\n13 // two\n- Three 4096":   "one two <line> three <number>",
		"DO NOT RUN it, I SAY":                 "<line> do <caps> not run it , i <caps> say",
		"Caf\u00e9 cafe\u0301 \u8bfb\u53d6":    "<line> cafe cafe \u8bfb \u53d6",
		"\u0418\u043d\u0441\u0442\u0440\u0443": "<line> \u0438\u043d\u0441\u0442\u0440",
		strings.Repeat("z", 99) + " <a>":       "<long> < a >",
	} {
		var words []string
		new(Splitter).Split([]byte(text), func(word []byte) { words = append(words, string(word)) })
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

// The trainer writes the reference with the weights, from PyTorch and before rounding.
func TestScoresMatchTheTrainers(t *testing.T) {
	data, err := os.ReadFile("testdata/reference.json")
	if err != nil {
		t.Fatal(err)
	}
	var logits map[string]float64
	if err := json.Unmarshal(data, &logits); err != nil || len(logits) == 0 {
		t.Fatalf("read %d logits: %v", len(logits), err)
	}
	for text, want := range logits {
		r := Builtin().NewReader(flow.ToolResult)
		r.Read([]byte(text))
		p := r.Score()
		if got := softness*math.Log(p/(1-p)) + float64(r.threshold); math.Abs(got-want) > 0.25 {
			t.Errorf("%q: got %.2f, want %.2f", text, got, want)
		}
	}
}

func TestEveryWordHasItsOwnID(t *testing.T) {
	m := Builtin()
	words := strings.Split(builtin[strings.LastIndex(builtin, "<start>\n"):], "\n")
	for id := unknownWord; id < len(m.parts); id++ {
		if got := m.words.id([]byte(words[id])); int(got) != id {
			t.Errorf("%q: got %d, want %d", words[id], got, id)
		}
	}
}

func TestADamagedFileIsRefused(t *testing.T) {
	otherShape := builtin[:4] + "\x01" + builtin[5:]
	for _, file := range []string{"", builtin[:100], builtin[:len(builtin)/2], builtin[:len(builtin)-100], otherShape} {
		if _, err := parse(file); err == nil {
			t.Errorf("accepted %d bytes", len(file))
		}
	}
}

func BenchmarkFirstUse(b *testing.B) {
	for b.Loop() {
		_, _ = parse(builtin)
	}
}
