package git_test

import (
	"io"
	"strings"
	"testing"

	"drawbar/internal/service/git"
	"drawbar/internal/service/git/pktline"
)

func TestAPushsHeadEndsWhereGitStopsOrItsPackStarts(t *testing.T) {
	none, some := strings.Repeat("0", 40), strings.Repeat("a", 40)
	line := func(text string) string { return string(pktline.Append(nil, text)) }
	for head, wantMore := range map[string]bool{
		line(none+" "+some+" refs/heads/new") + "0000":                                            true,
		line(some+" "+none+" refs/heads/old") + "0000":                                            false,
		line(some+" "+none+" refs/heads/old\x00push-options") + "0000" + line("ci.skip") + "0000": false,
		line("no command"): true,
	} {
		stream := strings.NewReader(head + "PACK")
		got, more := git.ReadPushHead(stream)
		if rest, _ := io.ReadAll(stream); string(got) != head || more != wantMore || string(rest) != "PACK" {
			t.Errorf("%q: read %q, left %q, more = %v", head, got, rest, more)
		}
	}
}
