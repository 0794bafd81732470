package jsonl

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"
)

func count(fields Fields) (any, error) { return struct{ Fields int }{len(fields)}, nil }

func TestALinePastTheLimitIsNamedAndTheNextIsAnswered(t *testing.T) {
	var out strings.Builder
	in := io.MultiReader(strings.NewReader(strings.Repeat("x", MaxLine)), strings.NewReader("x\n{\"id\":2}\n"))
	if err := Answer(t.Context(), in, &out, count); !errors.Is(err, ErrTooLarge) ||
		!strings.HasSuffix(out.String(), "64 MiB\"}\n{\"id\":2,\"Fields\":1}\n") {
		t.Errorf("got %q, %v", &out, err)
	}
}

func FuzzEachLineGetsOneLineOfJSON(f *testing.F) {
	f.Add("{\"id\":1}\r\n\n[]\n{\"id\":\r{\"a\":\"\u2028\"}}")
	f.Add("\ufeff{\"id\":\"\\u001b\"}\nnull")
	f.Fuzz(func(t *testing.T, in string) {
		var out strings.Builder
		_ = Answer(t.Context(), strings.NewReader(in), &out, count)
		owed := 0
		for line := range strings.Lines(strings.TrimPrefix(in, "\ufeff")) {
			if strings.TrimSpace(line) != "" {
				owed++
			}
		}
		for line := range strings.Lines(out.String()) {
			if owed--; !json.Valid([]byte(line)) {
				t.Errorf("the answer %q is not JSON", line)
			}
		}
		if owed != 0 && utf8.ValidString(in) { // what is not may be UTF-16
			t.Errorf("%q got %q", in, &out)
		}
	})
}
