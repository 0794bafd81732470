package terminal

import (
	"testing"
	"time"

	"drawbar/internal/flow"
)

// A keyboardTest plays input to a dialog on a clock of its own.
type keyboardTest struct {
	input
	dialog *dialog
	now    time.Time
	answer flow.Answer
}

func newKeyboardTest(before string) *keyboardTest {
	k := &keyboardTest{now: time.Unix(1, 0)}
	k.feed([]byte(before), k.now)
	k.dialog = newDialog(deletion(), humanTiming, k.now)
	k.dialog.resize(size{24, 80}, k.now)
	k.press = func(key key) { k.dialog.press(key, k.now) }
	return k
}

func (k *keyboardTest) send(data string, thenWait time.Duration) {
	k.feed([]byte(data), k.now)
	for end := k.now.Add(thenWait); k.now.Before(end) && k.answer == flow.NoAnswer; {
		k.now = k.now.Add(10 * time.Millisecond)
		if k.expire(k.now); k.due().IsZero() {
			k.answer, _ = k.dialog.advance(k.now)
		}
	}
}

var replies = []string{
	"\x1b[?62;1;2c", "\x1b[>1;95;0c", "\x1b[0n", "\x1b[1;1R", "\x1b[?1;2;1R", "\x1b[?2026;2$y", "\x1b[?1u", "\x1b[8;24;80t",
	"\x1b[>4;2m", "\x1b[?997;1n", "\x1bP1$r0;1m\x1b\\", "\x1bP>|term 1\x1b\\", "\x1b]11;rgb:1/1/1\a", "\x1b]52;c;MQ0=\x1b\\",
	"\x1b]l1\x1b\\", "\x1b_Gi=1;OK\x1b\\",
}

func TestRepliesGoToTheAgentAndChooseNothingHoweverTheyAreSplit(t *testing.T) {
	for _, reply := range replies {
		for cut := range len(reply) {
			armed := newKeyboardTest("")
			armed.send("", time.Second)
			armed.send(reply[:cut], 100*time.Millisecond)
			straddling := newKeyboardTest(reply[:cut])
			for _, k := range []*keyboardTest{armed, straddling} {
				k.send(reply[cut:], 5*time.Second)
				if k.answer != flow.NoAnswer || k.dialog.selected != 3 || string(k.forAgent) != reply {
					t.Errorf("%q cut at %d: answer %q, choice %d, the agent read %q", reply, cut, k.answer, k.dialog.selected+1, k.forAgent)
				}
			}
		}
	}
}

func TestWhatIsNotAChoiceAnswersNothingAndReachesNobody(t *testing.T) {
	for name, data := range map[string]string{
		"paste":                      "\x1b[200~1\r\x1b[201~",
		"paste that ends itself":     "\x1b[200~\x1b[201~1\r\x1b[201~",
		"unfinished paste":           "\x1b[200~1\r",
		"paste without brackets":     "1\rand more",
		"end of a sentence":          "step 1\r",
		"number with no choice":      "19\r",
		"title with a return":        "\x1b]l1\r\x1b\\",
		"setting that echoes a bell": "\x1bP0$r\a1\r\x1b\\",
		"cancelled string":           "\x1bP0$r\x181\r",
		"unfinished string":          "\x1b]1\r",
		"8-bit reply":                "\x9dl1\r\x9c",
		"mouse":                      "\x1b[<0;1;13M\x1b[<0;1;13m\x1b[<64;1;1M",
		"old mouse":                  "\x1b[M 1\r",
		"focus":                      "\x1b[O\x1b[I",
		"key releases":               "\x1b[49;1:3u\x1b[13;1:3u",
		"modified keys":              "\x1b[49;3u\x1b[27;2;13~",
	} {
		k := newKeyboardTest("")
		k.send("", time.Second)
		k.send(data, 5*time.Second)
		if k.answer != flow.NoAnswer || k.dialog.selected != 3 || len(k.forAgent) > 0 {
			t.Errorf("%s: answer %q, choice %d, the agent read %q", name, k.answer, k.dialog.selected+1, k.forAgent)
		}
		if k.send("2\r", time.Second); k.answer != flow.AllowQuarter {
			t.Errorf("%s: the prompt could not be answered afterwards", name)
		}
	}
}

func TestSomeoneWhoGoesOnTypingAnswersNothing(t *testing.T) {
	k := newKeyboardTest("")
	for _, r := range "1\r2\r\x1b\x03use option 1\r" {
		k.send(string(r), humanTiming.quiet/2)
	}
	k.send("", 5*time.Second)
	if k.answer != flow.NoAnswer || len(k.forAgent) > 0 {
		t.Errorf("answer %q, the agent read %q", k.answer, k.forAgent)
	}
}

func TestAPasteBegunBeforeThePromptIsStillTheAgents(t *testing.T) {
	const paste = "\x1b[200~one\r1\r\x1b[201~"
	for cut := 1; cut < len(paste); cut++ {
		k := newKeyboardTest(paste[:cut])
		k.send(paste[cut:]+"typed", 5*time.Second)
		if k.answer != flow.NoAnswer || string(k.forAgent) != paste {
			t.Errorf("cut at %d: answer %q, the agent read %q", cut, k.answer, k.forAgent)
		}
	}
}

func TestKeysAreUnderstoodInEveryEncoding(t *testing.T) {
	for keys, want := range map[string]flow.Answer{
		"1\r\n":                          flow.AllowOnce,
		"\x1bOA\x1bOA\r":                 flow.AllowQuarter,
		"\x1b[49u\x1b[13u":               flow.AllowOnce,
		"\x1b[49:33;129:1u\x1b[13;129u":  flow.AllowOnce,
		"\x1b[1;1:1A\x1b[1;1:3A\x1b[13u": flow.AllowRun,
		"1\x1b[27u":                      flow.Deny,
		"1\x1b[99;5u":                    flow.Deny,
		"1\x1b[27;5;99~":                 flow.Deny,
		"1\x1b\x1b":                      flow.Deny,
		"1\x1b[6~\x1b[I\r":               flow.AllowOnce,
		"1\x03\r":                        flow.Deny,
	} {
		k := newKeyboardTest("")
		k.send("", time.Second)
		if k.send(keys, time.Second); k.answer != want {
			t.Errorf("%q gave %q, want %q", keys, k.answer, want)
		}
	}
}

func FuzzInputPassesUnchangedWithoutAPrompt(f *testing.F) {
	for _, reply := range replies {
		f.Add([]byte("a\x1bO"+reply+"\x1bP\x1b\x1b[200~é\x1b"), uint8(len(reply)%3))
	}
	f.Fuzz(func(t *testing.T, data []byte, step uint8) {
		var in input
		for i := 0; i < len(data); i += int(step) + 1 {
			end := min(i+int(step)+1, len(data))
			if in.feed(data[i:end], time.Time{}); string(in.forAgent) != string(data[:end]) {
				t.Fatalf("%q became %q", data[:end], in.forAgent)
			}
		}
	})
}
