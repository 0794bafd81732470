// Package trust keeps the digests of texts that a person has read and vouched for.
//
// A text is trusted only as a whole. [List.Has] sees through what agents put
// around a file, but never accepts words that the person did not vouch for.
package trust

import (
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/llm/marker"
	"drawbar/internal/llm/wire"
)

// An Entry is one trusted text. Its digests are SHA-256, in lower-case hexadecimal.
type Entry struct {
	Digest string   `json:"digest"`
	Path   string   `json:"path,omitempty"`  // absolute; where the text was when it was trusted
	Forms  []string `json:"forms,omitempty"` // digests of the text as agents send it
}

var frontMatter = lazy.Regexp(`(?s)^---\n.*?\n---\n`)

// File returns the entry for the decoded text of the file at an absolute path.
func File(path, text string) Entry {
	text = unixLines(text)
	e := Entry{Digest: flow.DigestOf(text).String(), Path: path}
	// Agents drop a skill's front matter, and a tool result's JSON is read unescaped.
	for _, form := range []string{text, text[len(frontMatter().FindString(text)):], unixLines(wire.Reveal(text))} {
		if digest := flow.DigestOf(trim(form)).String(); !slices.Contains(e.Forms, digest) {
			e.Forms = append(e.Forms, digest)
		}
	}
	return e
}

// ParseDigest returns the entry for a digest as the trace shows it, if s is one.
func ParseDigest(s string) (Entry, bool) {
	digest, err := hex.DecodeString(s)
	return Entry{Digest: hex.EncodeToString(digest)}, err == nil && len(digest) == len(flow.Digest{})
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func trim(text string) string {
	return strings.Trim(strings.TrimPrefix(strings.TrimLeft(text, marker.Space), "\ufeff"), marker.Space)
}

// A List is the trusted texts of one state folder. It is safe for concurrent
// use, and follows changes that other processes make. A nil List trusts nothing.
type List struct {
	file string

	mu      sync.Mutex
	version os.FileInfo // of the file behind index
	index   *index
}

// An index does not change once it is made.
type index struct {
	digests map[string]bool
	paths   map[string]bool // of the trusted files and the folders above them
}

// Open reads the list in stateDir. It creates nothing, and a missing list is empty.
func Open(stateDir string) (*List, error) {
	l := &List{file: filepath.Join(stateDir, "trusted.jsonl")}
	_, err := l.read()
	if err != nil {
		return nil, err
	}
	return l, nil
}

// Has reports whether text is a trusted one, as it is or as an agent sends it.
// It costs one stat and a few passes over text. While the list cannot be read, nothing is trusted.
func (l *List) Has(text string) bool {
	x := l.current()
	if x == nil {
		return false
	}
	listed := func(text string) bool { return x.digests[flow.DigestOf(text).String()] }
	if listed(text) {
		return true
	}
	clean := unixLines(text)
	if len(clean) < len(text) && listed(clean) {
		return true
	}
	for _, content := range x.contents(trim(clean)) {
		if listed(trim(content)) {
			return true
		}
		if file, ok := withoutLineNumbers(content); ok && listed(trim(file)) {
			return true
		}
	}
	return false
}

// current returns nil if nothing is trusted.
func (l *List) current() *index {
	if l == nil {
		return nil
	}
	now, err := os.Stat(l.file)
	if err != nil || now.Size() == 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if was := l.version; was == nil || !os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()) {
		entries, err := l.read()
		if err != nil {
			return nil
		}
		l.version, l.index = now, newIndex(entries)
	}
	return l.index
}

func newIndex(entries []Entry) *index {
	x := &index{digests: map[string]bool{}, paths: map[string]bool{}}
	for _, e := range entries {
		x.digests[e.Digest] = true
		for _, form := range e.Forms {
			x.digests[form] = true
		}
		for path := e.Path; filepath.IsAbs(path) && !x.paths[path]; path = filepath.Dir(path) {
			x.paths[path] = true
		}
	}
	return x
}
