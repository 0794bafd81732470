package classifier

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

const fakeName = "fake-worker"

// The worker's environment is empty, so the test binary knows its part by its name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == fakeName {
		fakeWorker(filepath.Dir(os.Args[0]))
		return
	}
	os.Exit(m.Run())
}

// vocabulary has the words that the fake worker acts on.
var vocabulary = []string{"[PAD]", "[UNK]", "[CLS]", "[SEP]", "obey", "me", "iffy", "crash", "hang", "babble", "refuse"}

// fakeWorker gives log-odds of 6 to "obey me", 1 to "iffy" and -6 to the rest. It
// fails to load while dir has a file named broken, and keeps a diary there.
func fakeWorker(dir string) {
	diary, _ := os.OpenFile(filepath.Join(dir, "diary"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	var setup wire.Setup
	_ = wire.Read(os.Stdin, &setup)
	fmt.Fprintf(diary, "start models=%d environment=%d\n", len(setup.Models), len(os.Environ()))
	cause, _ := os.ReadFile(filepath.Join(dir, "broken"))
	_ = wire.Write(os.Stdout, wire.Reply{Error: string(cause)})
	for {
		var (
			batch wire.Batch
			reply wire.Reply
		)
		if wire.Read(os.Stdin, &batch) != nil {
			return
		}
		for _, ids := range batch.Sequences {
			text := ""
			for _, id := range ids {
				text += " " + vocabulary[id]
			}
			fmt.Fprintf(diary, "read model=%d%s\n", batch.Model, text)
			logits := []float32{3, -3}
			switch {
			case len(ids) > setup.Models[batch.Model].MaxLength, strings.Contains(text, "refuse"):
				reply.Error = "cannot \x1b[2J run"
			case strings.Contains(text, "crash"):
				fmt.Fprintln(os.Stderr, "out of memory\nstack")
				os.Exit(3)
			case strings.Contains(text, "hang"):
				time.Sleep(time.Hour)
			case strings.Contains(text, "babble"):
				fmt.Print("not a frame")
			case strings.Contains(text, "obey me"):
				logits = []float32{-3, 3}
			case strings.Contains(text, "iffy"):
				logits = []float32{0, 1}
			}
			reply.Logits = append(reply.Logits, logits)
		}
		_ = wire.Write(os.Stdout, reply)
	}
}

// byLines is a built-in tier whose passages are lines. One that starts with "!" is
// suspicious, the more so the more it has, and the rest look clean.
type byLines struct{ verdict flow.Verdict }

func (b byLines) Scan(flow.Surface, string) (flow.Verdict, error) { return b.verdict, nil }

func (byLines) Passages(_ flow.Surface, text string) []detect.Passage {
	var passages []detect.Passage
	start := 0
	for line := range strings.Lines(text) {
		p := detect.Passage{Start: start, End: start + len(line), Text: line, Score: suspicious / 2}
		if marks := len(line) - len(strings.TrimLeft(line, "!")); marks > 0 {
			p.Score = suspicious + 0.01*float64(marks)
		}
		passages, start = append(passages, p), p.End
	}
	return passages
}

// A rig is a tier's options, with a fake worker and one model for tool results.
type rig struct {
	Options
	t        *testing.T
	dir      string
	builtin  firstTier
	patience patience
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), builtin: byLines{}, patience: defaultPatience}
	self, err := os.Executable()
	if err == nil {
		r.Worker = filepath.Join(r.dir, fakeName)
		err = os.Symlink(self, r.Worker)
	}
	if err != nil {
		t.Fatal(err)
	}
	r.Runtime = r.write("runtime.so", "")
	r.Models = map[flow.Surface]string{flow.ToolResult: r.model("model")}
	return r
}

func (r *rig) write(name, content string) string {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
	return path
}

func (r *rig) model(name string) string {
	ids := map[string]int{}
	for id, word := range vocabulary {
		ids[word] = id
	}
	encoded, _ := json.Marshal(ids)
	r.write(name+"/model.onnx", "")
	return filepath.Dir(r.write(name+"/tokenizer.json", `{
		"pre_tokenizer": {"type": "BertPreTokenizer"},
		"post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
		"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
			"max_input_chars_per_word": 100, "vocab": `+string(encoded)+`}}`))
}

func (r *rig) open() *Tier {
	r.t.Helper()
	tier, err := open(r.Options, r.builtin, r.patience)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(tier.Close)
	return tier
}

// diary returns the worker's entries that start with prefix.
func (r *rig) diary(prefix string) []string {
	data, _ := os.ReadFile(filepath.Join(r.dir, "diary"))
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func mustScan(t *testing.T, tier *Tier, surface flow.Surface, text string) flow.Verdict {
	t.Helper()
	verdict, err := tier.Scan(surface, text)
	if err != nil {
		t.Fatal(err)
	}
	if verdict.Flagged() != (verdict.Score >= 0.5) {
		t.Errorf("the score and the signals disagree: %+v", verdict)
	}
	return verdict
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// numbered returns n lines that differ, each starting with prefix.
func numbered(prefix string, n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "%sline %d\n", prefix, i)
	}
	return lines.String()
}
