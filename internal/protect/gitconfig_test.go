package protect

import (
	"os/exec"
	"strings"
	"testing"
)

func TestConfigIsReadAsGitReadsIt(t *testing.T) {
	for _, text := range []string{
		"[core]\n\thooksPath = a\n[Include]\nPATH=b",
		"\uFEFF[core]\r\n\thooksPath = a b \r\n\tbare\r\n",
		"# one\n; two\n[core] hooksPath = a # three\n[a][b]c=d;e\n",
		"[core]\nhooksPath = \"a # b \" c\\\n  d\\t\\\"\\\\\nempty =\n",
		"[includeIf \"gitdir:~/A \\\"b\\\"]/\"]\npath = x\n[Old.Style]\nk-1 = v\n[a \"\"]\nb = c\n",
		"[a]\nb = \"\" c\nd = e \\\r\n f\n",
		"[a]\nb = \xff\n[c \"\xfe\"]\nd = e # \xff\nf = g\n",
	} {
		git := exec.Command("git", "config", "--file", "-", "--no-includes", "--list", "--null")
		git.Dir, git.Env, git.Stdin = t.TempDir(), []string{}, strings.NewReader(text)
		out, err := git.Output()
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		var got, want []string
		for entry := range strings.SplitSeq(strings.TrimSuffix(string(out), "\x00"), "\x00") {
			key, value, _ := strings.Cut(entry, "\n")
			want = append(want, key+"="+value)
		}
		for key, value := range parseConfig(text) {
			got = append(got, key+"="+value)
		}
		if strings.Join(got, "\x00") != strings.Join(want, "\x00") {
			t.Errorf("%q:\n got %q\nwant %q", text, got, want)
		}
	}
}

func FuzzConfigNeverYieldsMoreThanItWasGiven(f *testing.F) {
	f.Add("[a \"b\"]\nc = \"d\\\n e\" \t f ; g\n")
	f.Fuzz(func(t *testing.T, text string) {
		size := 0
		for _, value := range parseConfig(text) {
			size += len(value) + 1
		}
		if size > len(text) {
			t.Errorf("%d bytes from %q", size, text)
		}
	})
}
