package depends

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"
)

// samples returns the projects in testdata. In each, the last file is what [describe] should say.
func samples(t testing.TB) map[string][]txtar.File {
	projects := map[string][]txtar.File{}
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		projects[filepath.Base(name)] = archive.Files
	}
	if len(projects) == 0 {
		t.Fatal("no samples")
	}
	return projects
}

func write(t testing.TB, dir, name, content string) {
	t.Helper()
	name = filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func describe(s *Set) string {
	var b strings.Builder
	for _, ecosystem := range []string{"npm", "pypi", "go", "cargo"} {
		pins := map[string][]Pin{}
		for _, pin := range s.Pins(ecosystem) {
			name := nameKey(ecosystem, pin.Name)
			pins[name] = append(pins[name], pin)
		}
		for _, name := range slices.Sorted(maps.Keys(s.index(ecosystem).names)) {
			if pins[name] == nil {
				fmt.Fprintln(&b, ecosystem, name)
			}
			for _, pin := range pins[name] {
				fmt.Fprintln(&b, ecosystem, pin.Name, pin.Version, strings.TrimSpace(pin.File+" "+pin.Source))
			}
		}
		for _, problem := range s.Problems(ecosystem) {
			fmt.Fprintf(&b, "%s: %v\n", ecosystem, problem)
		}
	}
	return b.String()
}

func TestEachFormatIsReadHoweverItWasSaved(t *testing.T) {
	for form, save := range map[string]func([]byte) []byte{
		"clean": func(b []byte) []byte { return b },
		"BOM and CRLF": func(b []byte) []byte {
			return bytes.ReplaceAll(append([]byte("\ufeff"), b...), []byte("\n"), []byte("\r\n"))
		},
		"CR":              func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r")) },
		"trailing spaces": func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte(" \t\n")) },
		"UTF-16": func(b []byte) []byte {
			b, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(b)
			return b
		},
	} {
		for name, files := range samples(t) {
			t.Run(name+"/"+form, func(t *testing.T) {
				dir, want := t.TempDir(), string(files[len(files)-1].Data)
				for _, file := range files {
					write(t, dir, file.Name, string(save(file.Data)))
				}
				if got := describe(Open(dir).AtStart()); got != want {
					t.Errorf("got:\n%swant:\n%s", got, want)
				}
			})
		}
	}
}

func TestNamesAndVersionsAreComparedAsTheirRegistryDoes(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "requirements.txt", "A.b==1.0\nc==1.0-Beta\nd==2-1\ne==1.10\nf==1!2.0.dev3\n")
	write(t, dir, "package.json", `{"dependencies": {"JSONStream": "1.0.0"}}`)
	write(t, dir, "Cargo.toml", `dependencies.Big = "=1.0.0"`)
	write(t, dir, "go.mod", "require made.example/Big v1.0.0")
	s := Open(dir).AtStart()
	for text, want := range map[string]bool{
		"pypi a_b 1.0.0": true, "pypi a-b 1": true, "pypi a-b 1.0+cpu": true, "pypi a-b 1.0.1": false, "pypi a-b 1.0rc0": false, "pypi ab 1.0": false,
		"pypi c 1.0.0b0": true, "pypi c 1.0b1": false, "pypi d 2.0.post1": true, "pypi d 2.1": false,
		"pypi e 1.1": false, "pypi e 01.10": true, "pypi f 1!2.dev3": true, "pypi f 2.0.dev3": false,
		"npm JSONStream 1.0.0": true, "npm jsonstream 1.0.0": false, "npm JSONStream 1.0.0-0": false,
		"cargo big 1.0.0+meta": true, "cargo JSONStream 1.0.0": false,
		"go made.example/Big v1.0.0": true, "go made.example/big v1.0.0": false,
	} {
		p := strings.Fields(text)
		if _, got := s.Pinned(p[0], p[1], p[2]); got != want || want && !s.Depends(p[0], p[1]) {
			t.Errorf("%s: pinned is %v", text, got)
		}
	}
}

func FuzzEveryPinOfAnyFileIsFoundAgain(f *testing.F) {
	for _, files := range samples(f) {
		for _, file := range files {
			f.Add(path.Base(file.Name), file.Data)
		}
	}
	f.Fuzz(func(t *testing.T, name string, content []byte) {
		format, _ := formatOf(".", name)
		read, err := newFile(name, format, nil, content)
		if err != nil {
			return
		}
		s := newSet([]*file{read})
		for _, pin := range s.Pins(format.ecosystem) {
			if got, _ := s.Pinned(format.ecosystem, pin.Name, pin.Version); got != pin || !s.Depends(format.ecosystem, pin.Name) || len(s.Problems(format.ecosystem)) > 0 {
				t.Errorf("listed %+v, found %+v, with problems %v", pin, got, s.Problems(format.ecosystem))
			}
		}
	})
}

func FuzzOneSpellingOfAPythonNameIsStable(f *testing.F) {
	f.Add("Zope._Interface")
	f.Fuzz(func(t *testing.T, name string) {
		if normal := PythonName(name); PythonName(normal) != normal || strings.ContainsAny(normal, "._") || strings.Contains(normal, "--") {
			t.Errorf("%q became %q", name, normal)
		}
	})
}
