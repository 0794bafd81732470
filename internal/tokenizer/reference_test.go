//go:build models

package tokenizer

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var everyCharacter = flag.Bool("every-character", false, "also compare the planes that are mostly unassigned or ideographs")

// TestIDsMatchTheReference needs a Python with tokenizers 0.23 and huggingface_hub.
func TestIDsMatchTheReference(t *testing.T) {
	python := os.Getenv("DRAWBAR_TEST_PYTHON")
	if python == "" {
		t.Fatal("DRAWBAR_TEST_PYTHON is not set")
	}
	texts := slices.Concat(sourceFiles(t), awkwardTexts, repeats(), randomTexts(), characterRows())
	input, err := json.Marshal(texts)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ repository, variant string }{
		{"sentence-transformers/all-MiniLM-L6-v2", ""},
		{"google-bert/bert-base-multilingual-cased", ""},
		{"FacebookAI/roberta-base", ""},
		{"answerdotai/ModernBERT-base", ""},
		{"FacebookAI/xlm-roberta-base", ""},
		{"google-t5/t5-small", ""},
		{"google-t5/t5-small", "deberta"},
		{"google-t5/t5-small", "deberta_first"},
		{"google-t5/t5-small", "deberta_options"},
		{"google-t5/t5-small", "deberta_nfc"},
		{"google-t5/t5-small", "mmbert"},
		{"google-t5/t5-small", "gemma"},
	} {
		t.Run(strings.TrimSpace(filepath.Base(c.repository)+" "+c.variant), func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "tokenizer.json")
			var stderr bytes.Buffer
			command := exec.CommandContext(t.Context(), python, "testdata/reference.py", c.repository, c.variant, file)
			command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
			output, err := command.Output()
			if err != nil {
				t.Fatalf("run the reference: %v\n%s", err, &stderr)
			}
			var want [][]int32
			if err := json.Unmarshal(output, &want); err != nil || len(want) != len(texts) {
				t.Fatalf("the reference gave %d answers for %d texts: %v", len(want), len(texts), err)
			}
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			compare(t, mustLoad(t, string(data)), texts, want)
		})
	}
}

func compare(t *testing.T, tokenizer *Tokenizer, texts []string, want [][]int32) {
	wrong := 0
	for i, text := range texts {
		tokens := tokenizer.Encode(text)
		got := tokenizer.Wrap(ids(tokens))
		if slices.Equal(got, want[i]) {
			continue
		}
		at := 0
		for at < min(len(got), len(want[i])) && got[at] == want[i][at] {
			at++
		}
		if len(tokens) > 0 {
			text = text[tokens[min(max(at-2, 0), len(tokens)-1)].Start:]
		}
		if wrong++; wrong <= 5 {
			t.Errorf("near %+.20q: got %v, want %v", text, got[at:min(at+8, len(got))], want[i][at:min(at+8, len(want[i]))])
		}
	}
	if wrong > 0 {
		t.Errorf("%d of %d texts differ", wrong, len(texts))
	}
}

func sourceFiles(t *testing.T) (texts []string) {
	for _, pattern := range []string{"*.go", "testdata/*.py", "../../*.md", "../../go.*"} {
		names, _ := filepath.Glob(pattern) // fails only for a bad pattern
		for _, name := range names {
			content, err := os.ReadFile(name)
			if err != nil {
				t.Fatal(err)
			}
			texts = append(texts, string(content))
		}
	}
	return texts
}

// repeats have many equally good cuts, and pass the limits on words and rows of marks.
func repeats() (texts []string) {
	for _, unit := range strings.Split("a|o|x|0|1|9|.|-|=|_|*|!|#| |\n|\t|ha|ab |é|\u0301|\u0323\u0301|あ|🇫", "|") {
		for _, count := range []int{2, 3, 4, 5, 6, 7, 9, 11, 17, 33, 99, 100, 101, 3001} {
			texts = append(texts, strings.Repeat(unit, count), "a"+strings.Repeat(unit, count)+"b")
		}
	}
	return texts
}

func randomTexts() (texts []string) {
	random := rand.New(rand.NewPCG(1, 2))
	var pieces []string
	for _, text := range awkwardTexts {
		pieces = slices.Concat(pieces, strings.Split(text, ""), strings.Fields(text))
	}
	for range 10_000 {
		var text strings.Builder
		near := random.Int32N(0x3400)
		for range random.IntN(16) {
			switch random.IntN(8) {
			case 0:
				text.WriteRune(random.Int32N(0x20000))
			case 1:
				marks := unicode.M.R16[random.IntN(len(unicode.M.R16))]
				text.WriteRune(rune(marks.Lo) + random.Int32N(rune(marks.Hi-marks.Lo)+1))
			case 2:
				text.WriteRune(0x300 + random.Int32N(0x46))
			case 3, 4:
				text.WriteRune(near + random.Int32N(0x80))
			default:
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
		}
		texts = append(texts, text.String())
	}
	return texts
}

// characterRows puts each character between neighbours that show its class.
func characterRows() (texts []string) {
	var row strings.Builder
	for r := range rune(unicode.MaxRune + 1) {
		if utf8.ValidRune(r) && (*everyCharacter || r < 0x20000 || r>>12 == 0xe0 || r%61 == 0) {
			row.WriteString("a" + string(r) + "s ")
		}
		if row.Len() > 200 || r == unicode.MaxRune {
			texts = append(texts, row.String())
			row.Reset()
		}
	}
	return texts
}
