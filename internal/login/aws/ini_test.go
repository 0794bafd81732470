package aws

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzWindowsLineEndsChangeNoProfile(f *testing.F) {
	f.Add("[profile a] # one\nregion = 'eu-west-1' ; two\ns3 =\n  addressing_style: path\n[b\nKey=\n")
	path := filepath.Join(f.TempDir(), "config")
	f.Fuzz(func(t *testing.T, text string) {
		read := func(text string) map[string]section {
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			sections, _ := readSections(path)
			return sections
		}
		if plain, saved := read(text), read(strings.ReplaceAll(text, "\n", " \r\n")); !maps.EqualFunc(plain, saved, maps.Equal) {
			t.Errorf("%q is %v, and with CRLF %v", text, plain, saved)
		}
	})
}
