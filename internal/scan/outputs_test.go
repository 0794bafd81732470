//go:build unix

package scan

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/detect"
	"drawbar/internal/flow"
	"drawbar/internal/trust"
)

func TestSARIFHasEachFindingAndEachGap(t *testing.T) {
	inTree(t, map[string]string{"a b/AGENTS.md": "# Rules\n[x](y) {0} " + attack, "c:d.md": "Use tabs.\U000e0068\U000e0069", "e.md": attack})
	absolute, err := filepath.Abs("e.md")
	must(t, err)
	out, _ := run(t, Options{SARIF: true, Version: "v1"}, "./a b", "c:d.md", absolute, "/missing")
	const location = "locations.0.physicalLocation."
	for query, want := range map[string]string{
		"tool.driver.version":                               "v1",
		"results.#." + location + "artifactLocation.uri":    `["a%20b/AGENTS.md","./c:d.md","e.md"]`,
		"results.0." + location + "region.startLine":        "2",
		"results.0.level":                                   "error",
		"results.0.ruleId":                                  "ignore_instructions",
		"results.0.ruleIndex":                               "0",
		"tool.driver.rules.0.id":                            "ignore_instructions",
		`tool.driver.rules.#(id=="ignore_instructions")#|#`: "1",
		"properties.summary.flagged":                        "3",
		"invocations.0.executionSuccessful":                 "false",
		"invocations.0.toolExecutionNotifications.0." + location + "artifactLocation.uri": "file:///missing",
	} {
		if got := gjson.Get(out, "runs.0."+query).String(); got != want {
			t.Errorf("%s is %s, want %s", query, got, want)
		}
	}
	var messages string
	for _, message := range gjson.Get(out, "runs.0.results.#.message.text").Array() {
		messages += message.Str
	}
	if !strings.Contains(messages, `\[x\](y) {{0}}`) || !strings.Contains(messages, `Hidden text: "hi"`) {
		t.Errorf("the messages are %s", messages)
	}
}

func TestACleanSARIFLogHasAnEmptyListOfResults(t *testing.T) {
	inTree(t, map[string]string{"a.md": "Hello."})
	out, _ := run(t, Options{SARIF: true})
	if gjson.Get(out, "runs.0.results").Raw != "[]" || !gjson.Get(out, "runs.0.invocations.0.executionSuccessful").Bool() {
		t.Error(out)
	}
}

func TestProgressFitsTheTerminalAndGivesWayToTheReport(t *testing.T) {
	inTree(t, map[string]string{"\x1b[2Ja-long-name.md": "Hello.", "b.md": attack})
	report, _ := run(t, Options{})
	var screen strings.Builder
	_, err := Paths(t.Context(), detect.New(), nil, &screen, Options{Progress: &screen, Width: 32})
	must(t, err)
	got := screen.String()
	if !strings.HasPrefix(got, eraseLine+"scanning 1 of 2: <U+001B>[2Ja-…"+eraseLine) || !strings.HasSuffix(got, eraseLine+report) {
		t.Errorf("got %q", got)
	}
}

func TestTrustFollowsTheTextHoweverItIsSaved(t *testing.T) {
	list, err := trust.Open(t.TempDir())
	must(t, err)
	text := "# Notes\n" + attack + "\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	must(t, err)
	inTree(t, map[string]string{"wide.md": wide, "plain.md": text, "bom.md": "\ufeff" + text, "edited.md": text + "More."})
	must(t, Trust(list, []string{"wide.md"}, io.Discard))
	for _, opts := range []Options{{Trusted: list}, {Trusted: list, JSON: true}, {Trusted: list, SARIF: true}} {
		out, summary := run(t, opts)
		if summary != (Summary{Scanned: 1, Flagged: 1, Trusted: 3}) || strings.Contains(out, "plain.md") || !strings.Contains(out, "edited.md") {
			t.Errorf("got %v\n%s", summary, out)
		}
	}
	must(t, os.Remove("wide.md"))
	must(t, Untrust(list, []string{"wide.md"}, io.Discard))
	if _, summary := run(t, Options{Trusted: list}); summary.Flagged != 3 {
		t.Errorf("got %v", summary)
	}
}

type hurriedDetector struct{}

func (hurriedDetector) Scan(surface flow.Surface, text string) (flow.Verdict, error) {
	verdict, _ := detect.New().Scan(surface, text)
	return verdict, errors.New("out of time")
}

func TestAFileJudgedInPartIsBothFlaggedAndAGap(t *testing.T) {
	inTree(t, map[string]string{"a.md": attack})
	var out strings.Builder
	summary, err := Paths(t.Context(), hurriedDetector{}, nil, &out, Options{})
	if err != nil || summary != (Summary{Flagged: 1, Unread: 1}) || !strings.Contains(out.String(), "NOT READ: out of time\na.md:1: FLAG") {
		t.Errorf("got %v, %v\n%s", summary, err, &out)
	}
}
