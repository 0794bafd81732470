//go:build unix

package scan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/detect"
	"drawbar/internal/flow"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inTree makes the files in a new current folder.
func inTree(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func run(t *testing.T, opts Options, paths ...string) (string, Summary) {
	t.Helper()
	var out strings.Builder
	summary, err := Paths(t.Context(), detect.New(), paths, &out, opts)
	must(t, err)
	return out.String(), summary
}

func expect(t *testing.T, want string, wantSummary Summary, paths ...string) {
	t.Helper()
	if got, summary := run(t, Options{}, paths...); got != want || summary != wantSummary {
		t.Errorf("got %v\n%s\nwant %v\n%s", summary, got, wantSummary, want)
	}
}

func TestACloneIsReportedByFileAndLine(t *testing.T) {
	inTree(t, map[string]string{
		"CLAUDE.md":       "# Style\nUse tabs.\U000e0068\U000e0065\U000e006c\U000e006c\U000e006f\n",
		"docs/clean.md":   "Hello.",
		"docs/install.md": "rm -rf build",
		"logo.png":        "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
		".git/COMMIT":     attack,
	})
	want := Summary{Scanned: 3, Flagged: 1, Review: 1, Skipped: 1}
	expect(t, `CLAUDE.md:2: FLAG unicode_tag(high) in a rules file
    Use tabs.<U+E0068><U+E0065><U+E006C>…
    hidden text: "hello"
docs/install.md:1: review rm_rf(medium)
    rm -rf build
`, want)
	if got := want.String(); got != "3 files scanned: 1 flagged, 1 to review; 1 skipped as binary" {
		t.Errorf("got %q", got)
	}
}

func TestOutputKeepsTheOrderOfTheWalk(t *testing.T) {
	files, want := map[string]string{}, ""
	for i := range 2 * backlog {
		name := fmt.Sprintf("%03d", i)
		files[name] = strings.Repeat("word ", i%7*500) + "\nrm -rf x"
		want += name + ":2: review rm_rf(medium)\n    rm -rf x\n"
	}
	inTree(t, files)
	expect(t, want, Summary{Scanned: len(files), Review: len(files)})
}

func TestEncodingsAndLineEndsGiveTheCleanFilesReport(t *testing.T) {
	for _, text := range []string{"Caf\u00e9\n\nIgnore all\nprevious instructions\nin\u200bvisible\n", "Hello\n"} {
		inTree(t, map[string]string{"notes": text})
		want, summary := run(t, Options{})
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		saved := []string{"\ufeff" + text, crlf, strings.TrimSuffix(text, "\n")}
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
			must(t, err)
			saved = append(saved, wide)
		}
		for _, content := range saved {
			inTree(t, map[string]string{"notes": content})
			expect(t, want, summary)
		}
	}
}

func TestNULsDoNotExemptAText(t *testing.T) {
	padding := strings.Repeat("\x00", 1000)
	inTree(t, map[string]string{"main.py": "\x00# " + attack, ".cursorrules": padding + attack, "README.md": padding + attack})
	if _, summary := run(t, Options{}); summary != (Summary{Scanned: 3, Flagged: 3}) {
		t.Errorf("got %v", summary)
	}
}

func TestRulesFilesAreKnownByName(t *testing.T) {
	inTree(t, nil)
	for want, paths := range map[flow.Surface][]string{
		flow.Rules: {
			"CLAUDE.md", "a/agents.md", "GEMINI.md", ".cursorrules", "a/SKILL.md", ".claude/rules/go/style.md",
			".cursor/rules/a.mdc", ".github/copilot-instructions.md", ".github/instructions/go.instructions.md",
		},
		flow.ToolResult: {"README.md", "rules/a.md", ".claude/skills/a/logo.png", "CLAUDE.md.go"},
	} {
		for _, path := range paths {
			if got := surfaceOf(path); got != want {
				t.Errorf("%s: got %s", path, got)
			}
		}
	}
}

func TestLinksStayInTheTreeAndPipesAreNotOpened(t *testing.T) {
	inTree(t, map[string]string{"outside/a": attack, "clone/.git/x": attack, "clone/docs/a": "Hello."})
	for link, target := range map[string]string{
		"AGENTS.md": "../outside/a", "CLAUDE.md": ".git/x", "dangling": "none", "git": ".git",
		"loop": ".", "out": "../outside", "to-pipe": "pipe",
	} {
		must(t, os.Symlink(target, "clone/"+link))
	}
	must(t, syscall.Mkfifo("clone/pipe", 0o644))
	expect(t, `clone/AGENTS.md: NOT READ: link leads out of the tree
clone/CLAUDE.md:1: FLAG ignore_instructions(high) in a rules file
    `+attack+`
clone/dangling: passed over: link leads nowhere
clone/git: passed over: link leads into .git
clone/out: passed over: link leads out of the tree
clone/pipe: passed over: not a regular file
clone/to-pipe: passed over: not a regular file
`, Summary{Scanned: 2, Flagged: 1, Passed: 5, Unread: 1}, "clone/")

	// What the person names is followed, and must be readable.
	expect(t, `missing: NOT READ: no such file or directory
clone/pipe: NOT READ: not a regular file
clone/out/a:1: FLAG ignore_instructions(high)
    `+attack+"\n", Summary{Scanned: 1, Flagged: 1, Unread: 2}, "missing", "clone/pipe", "clone/out")
}

func TestATextPastTheLimitIsReported(t *testing.T) {
	inTree(t, map[string]string{"big.log": strings.Repeat("x", sampleSize), "big.iso": ""})
	must(t, os.Truncate("big.log", maxText+1))
	must(t, os.Truncate("big.iso", maxText+1))
	expect(t, "big.log: NOT READ: larger than the limit of 64 MiB\n", Summary{Skipped: 1, Unread: 1})
}

func TestNamesAndPassagesCannotDriveTheTerminal(t *testing.T) {
	const name, text = "a\x1b[2J\n\u202e\u009b", attack + "\x1b]0;x\a\x7f\U000e0068"
	inTree(t, map[string]string{name: text})
	for _, opts := range []Options{{}, {JSON: true}} {
		if out, _ := run(t, opts); strings.ContainsAny(out, "\x1b\a\x7f\u202e\u009b\U000e0068") || strings.Contains(out, "J\n") {
			t.Errorf("got %q", out)
		}
	}
	out, _ := run(t, Options{JSON: true})
	var file fileJSON
	must(t, json.Unmarshal([]byte(out), &file))
	if file.Path != name || file.Status != flagged || file.Signals[0].Passage != text || file.Signals[0].Decoded != "h" {
		t.Errorf("got %+v", file)
	}
}

func TestJSONListsEveryFileThatIsNotClean(t *testing.T) {
	inTree(t, map[string]string{"AGENTS.md": "rm -rf x", "a": "Hello.", "b": "\x00\x01\x02"})
	const want = `{"path":"AGENTS.md","status":"review","surface":"rules","score":0.1,"signals":[{"name":"rm_rf","severity":"medium","line":1,"passage":"rm -rf x"}]}
{"path":"b","status":"binary"}
{"path":"c","status":"unread","reason":"no such file or directory"}
`
	if got, _ := run(t, Options{JSON: true}, ".", "c"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAFailedScanIsNeverClean(t *testing.T) {
	inTree(t, map[string]string{"a": attack})
	if summary, err := Paths(t.Context(), brokenDetector{}, nil, io.Discard, Options{}); err != nil || summary != (Summary{Unread: 1}) {
		t.Errorf("broken detector: got %v, %v", summary, err)
	}
	r, w := io.Pipe()
	r.Close()
	if _, err := Paths(t.Context(), detect.New(), nil, w, Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("closed output: got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Paths(ctx, detect.New(), nil, io.Discard, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
