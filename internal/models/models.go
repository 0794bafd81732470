// Package models fetches and keeps what the model tier runs on: the ONNX Runtime
// library, the built-in model and models from a hub. Whatever it reports as
// installed was verified against a pinned hash and put in place in one step.
//
// [Store.Resolve] says what the settings need, with no network. [Store.Pull] installs what is missing.
package models

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"

	"drawbar/internal/config"
	"drawbar/internal/discover/host"
)

// A Name is something that can be pulled: one of the constants, or a hub id with an optional "@revision".
type Name string

// The names that are not hub ids.
const (
	Runtime Name = "runtime"
	Builtin Name = Name(config.ModelBuiltin)
)

// ParseName checks a name that a person typed.
func ParseName(text string) (Name, error) {
	if _, _, ok := config.Model(text).Hub(); ok || Name(text) == Runtime || Name(text) == Builtin {
		return Name(text), nil
	}
	return "", fmt.Errorf("%q is not %q, %q or a hub id such as \"owner/name\" or \"owner/name@revision\"\n"+
		"hint: a folder needs no pull: name it in detect.model", text, Builtin, Runtime)
}

// inOrder drops repeats and puts the runtime first, so that no model is turned on before it can run.
// Locks are taken in this order too.
func inOrder(names []Name) []Name {
	rank := map[Name]int{Runtime: -2, Builtin: -1}
	return slices.Compact(slices.SortedFunc(slices.Values(names), func(a, b Name) int {
		return cmp.Or(cmp.Compare(rank[a], rank[b]), cmp.Compare(a, b))
	}))
}

// A Store is the models folder of Drawbar's state. Any number of goroutines and processes may share it.
//
//	NAME/receipt.json   what is installed, and its hashes
//	NAME/VERSION/       the files
//	.partial/NAME/      a pull that is not finished
//	.locks/NAME
type Store struct {
	dir  string
	host host.Host

	builtin   fs.FS
	binary    string // tells this build of Drawbar from another
	release   release
	freeSpace func(dir string) (int64, error)
}

// Open touches nothing in stateDir. The host gives npm, HF_ENDPOINT and HF_TOKEN,
// and the project, in which no model or runtime is trusted.
func Open(stateDir string, h host.Host) *Store {
	return &Store{
		dir: filepath.Join(stateDir, "models"), host: h,
		builtin: embedded(), binary: binaryIdentity(), release: pinnedRelease(), freeSpace: freeSpace,
	}
}

func (s *Store) home(name Name) string    { return s.below("", name) }
func (s *Store) partial(name Name) string { return s.below(".partial", name) }

func (s *Store) below(folder string, name Name) string {
	return filepath.Join(s.dir, folder, url.PathEscape(string(name)))
}
