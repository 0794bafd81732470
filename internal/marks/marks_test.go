package marks

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func expect(t *testing.T, s *Store, id string, want Mark) {
	t.Helper()
	if got, ok := s.Get(id); got != want || ok != (want != Mark{}) {
		t.Errorf("Get(%.20q) = %+v, %v; want %+v", id, got, ok, want)
	}
}

func expectErr(t *testing.T, s *Store, want string) {
	t.Helper()
	if err := s.Err(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("Err = %v, want %q", err, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var page = Mark{Untrusted: "a page"}

func TestMarksOnlyGrowAndOutliveTheRun(t *testing.T) {
	state, odd := t.TempDir(), strings.Repeat("../\n\"", 1000)
	s := Open(state, "/p")
	s.Put("a", page)
	s.Put("a", Mark{})
	s.Put("a", Mark{Untrusted: "a later page", Private: "a \"key\"\n"})
	s.Put(odd, Mark{Private: "\xff" + strings.Repeat("é", 5000)})
	s.Put("", page)

	later := Open(state, "/p/")
	expect(t, later, "a", Mark{"a page", "a \"key\"\n"})
	expect(t, later, "", Mark{})
	expect(t, Open(state, "/q"), "a", Mark{})
	if m, _ := later.Get(odd); m.Private == "" || len([]rune(m.Private)) > MaxSource+1 {
		t.Errorf("a long source came back as %q", m.Private)
	}
	expectErr(t, later, "")
}

func TestNothingNewWritesNothing(t *testing.T) {
	state := t.TempDir()
	s := Open(state, "/p")
	s.Put("a", Mark{})
	expect(t, s, "a", Mark{})
	expectErr(t, s, "")
	if made, _ := os.ReadDir(state); len(made) > 0 {
		t.Errorf("made %v with no mark", made)
	}
	s.Put("a", page)
	before, _ := os.ReadFile(s.newer.path)
	s.Put("a", Mark{Untrusted: "another"})
	Open(state, "/p").Put("a", page)
	if after, _ := os.ReadFile(s.newer.path); len(before) == 0 || string(after) != string(before) {
		t.Errorf("the file went from %q to %q", before, after)
	}
}

func TestRunsAtOnceLoseNothingAndSeeEachOther(t *testing.T) {
	state := t.TempDir()
	first, second := Open(state, "/p"), Open(state, "/p")
	first.maxFile, second.maxFile = 12_000, 12_000 // so that a file fills on the way
	var runs sync.WaitGroup
	for i := range 200 {
		runs.Go(func() { first.Put(strconv.Itoa(i), page) })
		runs.Go(func() { second.Put(strconv.Itoa(i), Mark{Private: "key"}) })
	}
	runs.Wait()
	for _, s := range []*Store{first, second, Open(state, "/p")} {
		expectErr(t, s, "")
		for i := range 200 {
			expect(t, s, strconv.Itoa(i), Mark{"a page", "key"})
		}
	}
}

func TestAFloodPushesOutNoRecentMark(t *testing.T) {
	state := t.TempDir()
	s := Open(state, "/p")
	s.maxFile = 1000
	s.Put("idle", page)
	s.Put("in use", page)
	for i := range 45 {
		if s.Put(strconv.Itoa(i), page); i == 25 {
			s.Put("in use", page)
		}
	}
	expectErr(t, s, "the marks are full")
	expect(t, s, "44", page)
	expect(t, Open(state, "/p"), "idle", page)
	for _, path := range []string{s.newer.path, s.older.path} {
		if data, _ := os.ReadFile(path); len(data) > 1000 {
			t.Errorf("%s has %d bytes", path, len(data))
		}
	}

	longAgo := time.Now().Add(-Kept - time.Hour)
	check(t, os.Chtimes(s.older.path, longAgo, longAgo))
	expectErr(t, s, "")
	later := Open(state, "/p")
	expect(t, later, "idle", Mark{})
	expect(t, later, "in use", page)
	expect(t, later, "44", page)
}

func TestAnUnfinishedWriteCostsNoOtherMark(t *testing.T) {
	state := t.TempDir()
	s := Open(state, "/p")
	s.Put("a", page)
	data, _ := os.ReadFile(s.newer.path)
	check(t, os.WriteFile(s.newer.path, append(data, `["00`+strings.Repeat("\x00", 200)...), 0o600))
	Open(state, "/p").Put("b", page)
	for _, s := range []*Store{s, Open(state, "/p")} {
		expect(t, s, "a", page)
		expect(t, s, "b", page)
		expectErr(t, s, "")
	}
}

func TestAFileThatCannotBeReadIsReportedAndLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		"":                                     "no heading",
		format + "2\n":                         "another format",
		header + "junk\n":                      "is no mark",
		header + `["zz","a",""]` + "\n":        "has no key",
		header + string(make([]byte, MaxFile)): "larger",
	} {
		for _, name := range []string{"newer", "older"} {
			state := t.TempDir()
			s := Open(state, "/p")
			path := filepath.Join(s.folder, name)
			check(t, os.MkdirAll(s.folder, 0o700))
			check(t, os.WriteFile(path, []byte(content), 0o600))
			expectErr(t, s, want)
			s.Put("a", page)
			expect(t, s, "a", page)
			expectErr(t, s, want)
			if after, _ := os.ReadFile(path); string(after) != content {
				t.Errorf("after %q, the file changed", want)
			}

			check(t, os.RemoveAll(s.folder))
			expectErr(t, s, "")
			expect(t, Open(state, "/p"), "a", page)
		}
	}
}

func TestAMarkThatCannotBeSavedIsSavedOnceItCan(t *testing.T) {
	state := t.TempDir()
	s := Open(state, "/p")
	obstacle := filepath.Join(s.folder, "lock")
	check(t, os.MkdirAll(obstacle, 0o700))
	s.Put("a", page)
	s.Put("b", page)
	expectErr(t, s, "save what this conversation has read")
	check(t, os.Remove(obstacle))
	expectErr(t, s, "")
	expect(t, Open(state, "/p"), "a", page)
	expect(t, Open(state, "/p"), "b", page)
}

func BenchmarkStore(b *testing.B) {
	state := b.TempDir()
	s := Open(state, "/p")
	for i := range 10_000 {
		s.Put(strconv.Itoa(i), Mark{Untrusted: "https://site.example/a/page/of/some/length"})
	}
	next := 0
	for _, c := range []struct {
		name string
		work func()
	}{
		{"first use of 10000", func() { Open(state, "/p").Get("1") }},
		{"get", func() { s.Get("1") }},
		{"put nothing new", func() { s.Put("1", page) }},
		{"put", func() { next--; s.Put(strconv.Itoa(next), page) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.work()
			}
		})
	}
}
