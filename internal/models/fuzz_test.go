package models

import (
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"drawbar/internal/plain"
)

func FuzzANameHasAFolderOfItsOwnInTheStore(f *testing.F) {
	for _, seed := range []string{"builtin", "runtime", "acme/guard", "acme/guard@refs/pr/1", "acme/guard@a/../..", "..", ".locks", "a/b\n"} {
		f.Add(seed)
	}
	store := &Store{dir: filepath.Join("state", "models")}
	f.Fuzz(func(t *testing.T, text string) {
		name, err := ParseName(text)
		if err != nil {
			return
		}
		home := store.home(name)
		folder, _ := url.PathUnescape(filepath.Base(home))
		if filepath.Dir(home) != store.dir || folder != text || strings.HasPrefix(folder, ".") || plain.Line(text) != text {
			t.Errorf("%q is kept in %q", text, home)
		}
	})
}
