package terminal

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func newOutput() *output {
	o := &output{listening: true}
	o.state.screen.size = size{24, 80}
	return o
}

func TestWhatAPromptCouldNotUndoNeverReachesTheTerminal(t *testing.T) {
	for sent, want := range map[string]string{
		"a\x05b":                      "a\x00b",
		"\u009d11;#000\u009c":         "\x00\x0011;#000\x00\x00",
		"\x1b G\x1b%@\x1bV":           st + st + st,
		"\x1b[5i\x1b[2h\x1b[?1;038h":  st + st + st,
		"\x1b[?2l\x1b[61\"p":          st + st,
		"\x1bP1;1|17/310d\x1b\\":      st,
		"\x1b\n]11;#000\a":            st + "\n]11;#000\a",
		"\x1b]1\x1b[5i1;#000\a":       "\x1b]1" + st + "1;#000\a",
		"\x1b]11;#000":                "",
		"\x1b]11;#000\x18":            st + "\x18",
		"\x1bPq#0~\x1b\\\x1b[?25l¢\n": "\x1bPq#0~\x1b\\\x1b[?25l¢\n",
	} {
		if got := newOutput().filter([]byte(sent)); string(got) != want {
			t.Errorf("%q became %q, want %q", sent, got, want)
		}
	}
}

func TestAnEndlessStringIsDropped(t *testing.T) {
	got := newOutput().filter([]byte("\x1b]" + strings.Repeat("x", maxString)))
	if string(got) != st+"xx" {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestQueriesAreDroppedWhenTheReplyWouldGoElsewhere(t *testing.T) {
	for _, query := range []string{"\x1b[c", "\x1bZ", "\x1b[6n", "\x1b[21t", "\x1b[?u", "\x1b[?25$p", "\x1b]52;c;?\a", "\x1bP$qm\x1b\\"} {
		o := newOutput()
		if got := o.filter([]byte(query)); string(got) != query || !o.asked {
			t.Errorf("%q became %q, asked = %v", query, got, o.asked)
		}
		o.listening = false
		if got := o.filter([]byte(query)); string(got) != st {
			t.Errorf("%q became %q with nobody listening", query, got)
		}
	}
}

func TestAQueryThatTmuxOnlyPassesOnIsNotWaitedFor(t *testing.T) {
	for tmux, want := range map[bool]int{true: 1, false: 2} {
		o := newOutput()
		o.tmux = tmux
		if o.filter([]byte("\x1bPtmux;\x1b\x1b[c\x1b\\\x1b[0c\x1b[>c")); o.askedDA != want {
			t.Errorf("tmux = %v: %d replies expected, want %d", tmux, o.askedDA, want)
		}
	}
}

func TestTheAgentsSettingsAreUndoneAndRedone(t *testing.T) {
	for set, undo := range map[string]string{
		"\x1b[?1h": "\x1b[?1l", "\x1b[?1003h\x1b[?1006h": "\x1b[?1003l\x1b[?1006l", "\x1b[?1004h": "\x1b[?1004l",
		"\x1b[?2004h": "\x1b[?2004l", "\x1b[?2026h": "\x1b[?2026l", "\x1b[?9001h": "\x1b[?9001l", "\x1b=": "\x1b>",
		"\x1b[>1u\x1b[>31u": "\x1b[<2u", "\x1b[=5u": "\x1b[=0u", "\x1b[>4;2m": "\x1b[>4m", "\x1b[5 q": "\x1b[0 q",
		"\x1b[4h": "\x1b[4l", "\x1b[20h": "\x1b[20l", "\x1b[12l": "\x1b[12h", "\x1b[?69h\x1b[5;9s": "\x1b[?69l",
		"\x1b]4;3;#000" + st: resetColours, "\x1b]10;?;#000" + st: resetColours, "\x1b]0\n11;#000" + st: resetColours,
		"\x1b]8;;https://a.example\a": closeLink,
	} {
		o := newOutput()
		o.filter([]byte(set))
		uncover, _ := o.state.uncover()
		resume, _ := o.state.resume()
		if cover, leave := o.state.cover(), o.state.leave(); !strings.Contains(cover, undo) || !strings.Contains(leave, undo) {
			t.Errorf("after %q, %q is missing from %q or %q", set, undo, cover, leave)
		}
		if !strings.HasSuffix(strings.TrimSuffix(uncover, restoreCursor), set) || !strings.Contains(resume, set) {
			t.Errorf("%q is missing from %q or %q", set, uncover, resume)
		}
	}
}

func TestAnAgentThatTidiesUpLeavesNothingToUndo(t *testing.T) {
	o := newOutput()
	o.filter([]byte("\x1b[?1049h\x1b[>1u\x1b[?1000;1006h\x1b[2;9r\x1b[1m\x1b]11;?\a\x1b]4;1;?\a\x1b]112\a" +
		"\x1b[22m\x1b[1;24r\x1b[?1006;1000l\x1b[<u\x1b[?1049l"))
	if got := o.state.leave(); got != "" {
		t.Errorf("leave = %q", got)
	}
}

func FuzzOutputIsTheSameHoweverItIsSplit(f *testing.F) {
	f.Add([]byte("\x1b[?1049hé\x1b[99999999b\x1b[1;999r\x1b[38;2m\x1b]8;;x\a\x1b(0\x1bP\x1b\x1b]4;1;?\a\u009b\x1bc"), uint8(0))
	f.Add([]byte("\x1b[?47h\x1b[6n\x1bZ\x1b[?2048h\x1b[=1;3u\x1b[<9u\x1b[!p\xe2\x9c"), uint8(2))
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		whole, split := newOutput(), newOutput()
		defer whole.state.screen.stop()
		defer split.state.screen.stop()
		want := slices.Clone(whole.filter(slices.Clone(data)))
		want = append(want, whole.flush()...)
		var got []byte
		for chunk := range slices.Chunk(slices.Clone(data), int(step)+1) {
			got = append(got, split.filter(chunk)...)
		}
		got = append(got, split.flush()...)
		if !bytes.Equal(got, want) || split.state.leave() != whole.state.leave() {
			t.Errorf("%q became %q, but split %q", data, want, got)
		}
		whole.state.uncover()
	})
}
