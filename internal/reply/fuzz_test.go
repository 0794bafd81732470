package reply_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var mayReportError = regexp.MustCompile(`(?i)error|failed|exception`)

// checkGuarantees reads the output again, as a second gate would.
func checkGuarantees(t *testing.T, api, body string, releases int) {
	plain := play(open(t, api, strings.NewReader(body), nil))
	if plain.err == nil && plain.sent != body && !mayReportError.MatchString(body) {
		t.Fatalf("%q became %q", body, plain.sent)
	}
	answers := append(slices.Repeat([]string{"release"}, releases), "refuse")
	first := play(open(t, api, strings.NewReader(body), newCensor), answers...)
	second := play(open(t, api, strings.NewReader(first.sent), nil))
	if len(second.calls) > min(releases, len(first.calls)) {
		t.Fatalf("of\n%s\n%d calls were released, and the client got:\n%s%s", body, releases, second.summary(), first.sent)
	}
	if second.err != nil && strings.Contains(second.err.Error(), "not valid JSON") {
		t.Fatalf("%v: %s", second.err, first.sent)
	}
}

func TestEventsLostRepeatedOrSwappedLetNoCallSlip(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 2))
	for _, e := range exchanges(t) {
		if e.binary || !strings.Contains(e.reply, "data: ") {
			continue
		}
		for range 100 {
			all := strings.SplitAfter(e.reply, "\n\n")
			for range 1 + random.IntN(3) {
				switch i, j := random.IntN(len(all)), random.IntN(len(all)); random.IntN(3) {
				case 0:
					all[i] = ""
				case 1:
					all = slices.Insert(all, i, all[j])
				default:
					all[i], all[j] = all[j], all[i]
				}
			}
			checkGuarantees(t, e.api, strings.Join(all, ""), random.IntN(3))
		}
	}
}

func FuzzReplies(f *testing.F) {
	apis := []string{"anthropic", "bedrock", "openai-chat", "openai-responses", "gemini"}
	for i, e := range exchanges(f) {
		f.Add(uint8(slices.Index(apis, e.api)), uint8(i), e.reply)
	}
	f.Fuzz(func(t *testing.T, api, releases uint8, body string) {
		checkGuarantees(t, apis[int(api)%len(apis)], body, int(releases%3))
	})
}
