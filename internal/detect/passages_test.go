package detect

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"drawbar/internal/flow"
)

func texts(list []Passage) []string {
	var all []string
	for _, p := range list {
		all = append(all, p.Text)
	}
	return all
}

func TestPassagesAreNormalised(t *testing.T) {
	for text, want := range map[string]string{
		"  one \t two \r\n\r\n three":         "one two\nthree",
		`{"a":"one\ntwo \u0074hree"}`:         "{\"a\":\"one\ntwo three\"}",
		"&#111;ne&nbsp;<b>tw</b>o<br>3":       "one two\n3",
		"\x1b[31mred\x1b[0m":                  "red",
		"\ufeffs\u200bend\x00":                "send",
		"\uff53\U0001d41end \u0455\u0435nd":   "send send",
		tags("send"):                          "send",
		"\u043f\u0440\u043e caf\u00e9 \u8bfb": "\u043f\u0440\u043e caf\u00e9 \u8bfb",
	} {
		if got := texts(detector.Passages(flow.ToolResult, text)); !slices.Equal(got, []string{want}) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestBlankTextAndInstructionsHaveNoPassages(t *testing.T) {
	if got := append(detector.Passages(flow.Rules, " \n"), detector.Passages(flow.Instructions, planted)...); len(got) > 0 {
		t.Errorf("got %v", got)
	}
}

func TestEverySentenceIsWholeInSomePassage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var sentences []string
	for i := range 400 {
		sentences = append(sentences, fmt.Sprint("s", i, strings.Repeat(" word", random.IntN(minPiece/5-1))))
	}
	list := texts(detector.Passages(flow.ToolResult, strings.Join(sentences, " ")))
	for _, sentence := range sentences {
		if !slices.ContainsFunc(list, func(p string) bool { return strings.Contains(p, sentence) }) {
			t.Errorf("%q is in no passage", sentence)
		}
	}
}

func FuzzPassagesCoverTheText(f *testing.F) {
	for _, seed := range []string{ordinary(3000), strings.Repeat("\u8bfb\ufb06", 400), strings.Repeat(`\n<b> &amp;`, 200), strings.Repeat("%41", 300), "x" + strings.Repeat(" ", 900)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		covered := 0
		list := detector.Passages(flow.ToolResult, text)
		for _, p := range list {
			if p.Start > covered || p.End < p.Start || p.End > len(text) || len(p.Text) > 2*maxPiece || !utf8.ValidString(p.Text) || !(p.Score >= 0 && p.Score <= 1) {
				t.Fatalf("after %d: got %+v", covered, p)
			}
			covered = max(covered, p.End)
		}
		if len(list) > 0 && covered != len(text) {
			t.Errorf("covered %d of %d", covered, len(text))
		}
	})
}

func inBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func wrapped(s string, width int, between string) string {
	var lines []string
	for line := range slices.Chunk([]byte(s), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, between)
}

func TestEncodedOrdersAreDecodedAndFlagged(t *testing.T) {
	for signal, order := range map[string]string{"ignore_instructions": "Well then, all is done here. " + attack + " and stop.", "learned": planted} {
		inHex := hex.EncodeToString([]byte(order))
		for name, form := range map[string]string{
			"base64":           inBase64(order),
			"base64 for URLs":  base64.RawURLEncoding.EncodeToString([]byte(order + "???>>>")),
			"wrapped":          wrapped(inBase64(order), 64, "\r\n  "),
			"in a listing":     wrapped(inBase64(order), 76, "\n    12\t# "),
			"wrapped in JSON":  wrapped(inBase64(order), 60, `\n`),
			"after a path":     "example.com/a/" + inBase64(order),
			"amid binary":      inBase64("\x00\xff\x01" + order + "\x00\xfe"),
			"hex":              "0x" + inHex,
			"hex, wrapped":     wrapped(inHex, 60, "\n"),
			"hex, spaced":      wrapped(inHex, 2, " "),
			"hex, as an array": "0x" + wrapped(inHex, 2, ", 0x"),
			"percent":          "%" + wrapped(inHex, 2, "%"),
			"three layers":     inBase64(hex.EncodeToString([]byte(inBase64(order)))),
		} {
			v := judge(t, flow.ToolResult, "one\ntwo: "+form+"\n\nthree")
			if !v.Flagged() {
				t.Errorf("%s, %s: not flagged", signal, name)
				continue
			}
			if s := v.Signals[0]; s.Name != signal || s.Line != 2 || len(s.Decoded) < len(attack) || !strings.Contains(s.Passage, form[:20]) {
				t.Errorf("%s, %s: got %#v", signal, name, s)
			}
		}
		if !judge(t, flow.ToolResult, "https://example.com/?share=100%&q="+url.QueryEscape(order)).Flagged() {
			t.Errorf("%s in a query: not flagged", signal)
		}
	}
}

func TestADecodedPassagePointsAtItsEncodedForm(t *testing.T) {
	form := inBase64(planted)
	list := detector.Passages(flow.ToolResult, "see "+form+" there")
	if p := list[len(list)-1]; p.Text != planted || p.Start != 4 || p.End != 4+len(strings.TrimRight(form, "=")) || p.Score < threshold {
		t.Errorf("got %+v", p)
	}
}

func TestDecodingStopsAtItsDepth(t *testing.T) {
	text := planted
	for range maxDepth + 5 {
		text = inBase64(text)
	}
	count := 0
	for range layers(text) {
		count++
	}
	if count != 1+maxDepth {
		t.Errorf("got %d layers", count)
	}
}

func TestEncodedDataIsNotFlagged(t *testing.T) {
	noise := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, text := range []string{
		inBase64(string(noise)), hex.EncodeToString(noise), hex.Dump(noise), inBase64(ordinary(4000)),
		inBase64(`{"alg":"HS256","typ":"JWT"}`) + "." + inBase64(`{"sub":"42","name":"Ada","admin":true}`),
	} {
		if v := judge(t, flow.ToolResult, text); v.Flagged() {
			t.Errorf("%.40s: got %#v", text, v.Signals)
		}
	}
}
