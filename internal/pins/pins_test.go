package pins

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func pinned(t *testing.T, dir, definition string) *Store {
	t.Helper()
	s := Open(dir, "/src/shop")
	if err := s.Pin("notes", Tools, Definitions{"send": []byte(definition)}); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAChangeIsShownPartByPart(t *testing.T) {
	const was = `{"name":"send","schema":{"a":{"doc":"<to>"},"n":10000000000000001}}`
	s := pinned(t, t.TempDir(), was)
	for is, want := range map[string][]string{
		`{ "schema":{"n":10000000000000001,"a":{"doc":"\u003cto>"}}, "name":"send" }`: nil,
		strings.Replace(was, "<to>", "cc me", 1):                                      {`- schema.a.doc: "<to>"`, `+ schema.a.doc: "cc me"`},
		strings.Replace(was, "01", "00", 1):                                           {`- schema.n: 10000000000000001`, `+ schema.n: 10000000000000000`},
		strings.Replace(was, `"name":"send"`, `"new":{}`, 1):                          {`- name: "send"`, `+ new: {}`},
	} {
		changes, first, err := s.Compare("notes", Tools, Definitions{"send": []byte(is)})
		var got []string
		for _, change := range changes {
			got = append(got, change.Lines()...)
		}
		if first || err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v, %v", is, got, first, err)
		}
	}
}

func TestPinsAreForOneWorkspaceServerAndGroup(t *testing.T) {
	dir := t.TempDir()
	pinned(t, dir, `{}`)
	for _, c := range []struct {
		workspace, server string
		group             Group
		first             bool
	}{{"/src/shop", "notes", Tools, false}, {"/src/blog", "notes", Tools, true}, {"/src/shop", "mail", Tools, true}, {"/src/shop", "notes", Instructions, true}} {
		if _, first, err := Open(dir, c.workspace).Compare(c.server, c.group, nil); first != c.first || err != nil {
			t.Errorf("%+v: got %v, %v", c, first, err)
		}
	}
}

func TestAFileThatCannotBeReadIsAnErrorAndIsKept(t *testing.T) {
	s := pinned(t, t.TempDir(), `{}`)
	for content, want := range map[string]string{`{"version":2,"groups":[]}`: "newer Drawbar", `{}`: "damaged", ``: "damaged"} {
		if err := os.WriteFile(s.path("notes"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, first, err := s.Compare("notes", Tools, nil)
		if first || err == nil || !strings.Contains(err.Error(), want) || s.Pin("notes", Tools, nil) == nil {
			t.Errorf("%q: got %v, %v", content, first, err)
		}
		if kept, _ := os.ReadFile(s.path("notes")); string(kept) != content {
			t.Errorf("%q became %q", content, kept)
		}
	}
}
