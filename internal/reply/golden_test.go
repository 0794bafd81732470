package reply_test

import (
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rogpeppe/go-internal/txtar"

	"drawbar/internal/flow"
)

var update = flag.Bool("update", false, "rewrite the expected parts of testdata")

// An exchange is a file in testdata. Its first word is the API, and its first part the reply: "reply",
// or "binary" as toBinary takes it. Each further part is named by the gate's answers, joined by " | ",
// and has what the gate saw and then what the client got.
type exchange struct {
	*txtar.Archive
	path, api, reply string
	binary           bool
}

func exchanges(t testing.TB) (all []exchange) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		e := exchange{archive, path, strings.Fields(string(archive.Comment))[0], string(archive.Files[0].Data), archive.Files[0].Name == "binary"}
		if e.binary {
			e.reply = toBinary(t, e.reply)
		}
		all = append(all, e)
	}
	if len(all) == 0 {
		t.Fatal("testdata has no exchange")
	}
	return all
}

func answersOf(f txtar.File) []string { return strings.Split(f.Name, " | ") }

func TestExchanges(t *testing.T) {
	for _, e := range exchanges(t) {
		for i, want := range e.Files[1:] {
			o := play(open(t, e.api, strings.NewReader(e.reply), newCensor), answersOf(want)...)
			if e.binary {
				o.sent = fromBinary(t, o.sent)
			}
			got := o.summary() + "\n" + strings.TrimSuffix(o.sent, "\n") + "\n"
			if *update {
				e.Files[i+1].Data = []byte(got)
			} else if got != string(want.Data) {
				t.Errorf("%s, %s: got\n%s", e.path, want.Name, got)
			}
		}
		if *update {
			if err := os.WriteFile(e.path, txtar.Format(e.Archive), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// spellings returns the reply as other hosts might frame it.
func (e exchange) spellings() []string {
	if e.binary {
		return []string{e.reply}
	}
	return []string{
		e.reply, strings.ReplaceAll(e.reply, "\n", "\r\n"), strings.ReplaceAll(e.reply, "\n", "\r"),
		"\ufeff" + e.reply, "\n\n" + strings.ReplaceAll(e.reply, "data: ", ": note\ndata:"),
		strings.ReplaceAll(e.reply, "data: {", "data: {\ndata:  "), strings.TrimRight(e.reply, "\n"),
	}
}

func TestWhatIsNotEditedPassesByteForByte(t *testing.T) {
	for _, e := range exchanges(t) {
		if strings.Contains(e.path, "-error") { // which loses its unfinished call
			continue
		}
		want := play(open(t, e.api, strings.NewReader(e.reply), nil))
		for _, body := range e.spellings() {
			for _, text := range []func() flow.TextFilter{nil, func() flow.TextFilter { return idle{} }} {
				if o := play(open(t, e.api, strings.NewReader(body), text)); o.err != nil || o.sent != body || o.summary() != want.summary() {
					t.Errorf("%s: %q\nbecame %q\n%s", e.path, body, o.sent, o.summary())
				}
			}
		}
	}
}

type idle struct{}

func (idle) Write(text string) string { return text }
func (idle) Close() string            { return "" }

func TestAReplySplitAtAnyByteGivesTheSameResult(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	for _, e := range exchanges(t) {
		for _, body := range e.spellings() {
			answers := answersOf(e.Files[1+random.IntN(len(e.Files)-1)])
			want := play(open(t, e.api, strings.NewReader(body), newCensor), answers...)
			readers := []io.Reader{iotest.OneByteReader(strings.NewReader(body)), iotest.DataErrReader(strings.NewReader(body))}
			for range 8 {
				var pieces []io.Reader
				for piece := range slices.Chunk([]byte(body), 2+random.IntN(200)) {
					at := random.IntN(len(piece))
					pieces = append(pieces, strings.NewReader(string(piece[:at])), strings.NewReader(string(piece[at:])))
				}
				readers = append(readers, io.MultiReader(pieces...))
			}
			for _, in := range readers {
				if got := play(open(t, e.api, in, newCensor), answers...); got.sent != want.sent || got.summary() != want.summary() {
					t.Fatalf("%s: %q\n%s\nwant %q\n%s", e.path, got.sent, got.summary(), want.sent, want.summary())
				}
			}
		}
	}
}

// A file whose reply may end before its last byte says where, after "Complete from: ".
func TestAReplyCutShortIsAnError(t *testing.T) {
	for _, e := range exchanges(t) {
		end := len(strings.TrimSpace(e.reply))
		if _, mark, ok := strings.Cut(string(e.Comment), "Complete from: "); ok && e.binary {
			lines, _, _ := strings.Cut(string(e.Files[0].Data), strings.TrimSpace(mark))
			end = len(toBinary(t, lines))
		} else if ok {
			end = strings.Index(e.reply, strings.TrimSpace(mark))
		}
		for size := 0; size < end; size += 1 + (end-size)/60 {
			if o := play(open(t, e.api, strings.NewReader(e.reply[:size]), newCensor)); o.err == nil {
				t.Fatalf("%s passed for complete after %d bytes of %d", e.path, size, end)
			}
		}
		lost := io.MultiReader(strings.NewReader(e.reply), iotest.ErrReader(io.ErrUnexpectedEOF))
		if play(open(t, e.api, lost, nil)).err == nil {
			t.Errorf("%s passed for complete on a lost connection", e.path)
		}
	}
}
