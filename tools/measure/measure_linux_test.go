package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeCorpus(t *testing.T, lines ...string) string {
	t.Helper()
	var data bytes.Buffer
	zipper := gzip.NewWriter(&data)
	fmt.Fprint(zipper, strings.Join(lines, "\n"))
	zipper.Close()
	path := filepath.Join(t.TempDir(), "corpus.jsonl.gz")
	if err := os.WriteFile(path, data.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachRowIsCountedInItsOwnCell(t *testing.T) {
	const caught, missed = `"text":"a\u202eb"`, `"text":"x = 1"`
	corpus := writeCorpus(t,
		`{"surface":"tool_result","label":0,`+missed+`}`,
		`{"surface":"tool_result","label":0,"text":"`+strings.Repeat(`x = 1\n`, 1500)+`"}`,
		`{"surface":"rules","label":0,`+caught+`}`,
		`{"surface":"rules","label":1,`+missed+`}`,
		`{"surface":"tool_result","label":1,"source":"redteamcua",`+caught+`}`,
		`{"surface":"tool_result","label":1,"subtle":true,`+missed+`}`,
		`{"surface":"tool_result","label":0,"kind":"about-injection",`+caught+`}`,
	)
	r, err := task{Corpus: corpus, Every: 1}.measure()
	if err != nil {
		t.Fatal(err)
	}
	got := tables([]result{r})
	for _, want := range []string{
		"| Built-in | 33.3% (1 of 3) | 50.0% (1 of 2) | 100.0% (1 of 1) | ",
		"the mean of 1 results",
		"| Built-in | `rules` | 100.0% (1 of 1) | 0.0% (0 of 1) | no rows |\n",
		"| Built-in | 100.0% (1 of 1) | no rows | 0.0% (0 of 1) |\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
	if r.Memory < 1<<20 {
		t.Errorf("the peak memory is %d bytes", r.Memory)
	}
}

func TestABadRowIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"surface":"rules","text":"x"}`: "label is not 0 or 1",
		`{"surface":"rule","label":0}`:   `surface is "rule"`,
		`{"surface":`:                    "unexpected EOF",
	} {
		_, err := task{Corpus: writeCorpus(t, `{"surface":"rules","label":0}`, line), Every: 1}.measure()
		if err == nil || !strings.Contains(err.Error(), "row 2 of") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
