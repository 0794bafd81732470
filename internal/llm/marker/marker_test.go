package marker

import (
	"strings"
	"testing"
)

func TestEveryOpenerCompiles(t *testing.T) {
	for _, f := range append(families, appended...) {
		for _, k := range f {
			if k.needle == "" || !strings.HasPrefix(k.opener().String(), "^") {
				t.Errorf("%q has the opener %v", k.needle, k.opener())
			}
		}
	}
}

func FuzzSectionsLeaveOutOnlyWhiteSpace(f *testing.F) {
	for _, family := range families {
		for _, k := range family {
			f.Add("typed\n" + k.needle + "/a/b.md:\n- text\n" + k.closer + k.guard + "\n" + k.needle + ">\nmore")
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		rest := []byte(text)
		for _, s := range Split(text, 100) {
			copy(rest[s.Start:s.End], strings.Repeat(" ", s.End-s.Start))
			for _, d := range s.Deferred(text) {
				if !strings.Contains(s.of(text), d.Name) {
					t.Errorf("%+v is not in its section", d)
				}
			}
		}
		if left := strings.Trim(string(rest), Space); left != "" {
			t.Errorf("%q is in no section of %q", left, text)
		}
	})
}
