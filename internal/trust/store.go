package trust

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drawbar/internal/statefile"
)

// Add trusts the entries, all or none.
func (l *List) Add(entries ...Entry) error {
	return l.update(func(listed []Entry) []Entry {
		seen := map[[2]string]bool{}
		return slices.DeleteFunc(append(listed, entries...), func(e Entry) bool {
			key := [2]string{e.Digest, e.Path}
			again := seen[key]
			seen[key] = true
			return again
		})
	})
}

// Remove ends the trust in each target's text, wherever it was trusted, and in
// all that was trusted at or below its path. It returns the entries that went.
func (l *List) Remove(targets ...Entry) (removed []Entry, err error) {
	digests, paths := map[string]bool{}, map[string]bool{}
	withdraw := func(e Entry) {
		digests[e.Digest] = true
		if len(e.Forms) > 0 { // the first is the text with its ends trimmed
			digests[e.Forms[0]] = true
		}
	}
	for _, target := range targets {
		withdraw(target)
		paths[target.Path] = true
	}
	err = l.update(func(listed []Entry) (kept []Entry) {
		for _, e := range listed {
			if digests[e.Digest] || within(e.Path, paths) {
				withdraw(e)
			}
		}
		for _, e := range listed {
			if digests[e.Digest] || slices.ContainsFunc(e.Forms, func(form string) bool { return digests[form] }) {
				removed = append(removed, e)
			} else {
				kept = append(kept, e)
			}
		}
		return kept
	})
	return removed, err
}

func within(path string, folders map[string]bool) bool {
	for last := ""; path != last && filepath.IsAbs(path); path, last = filepath.Dir(path), path {
		if folders[path] {
			return true
		}
	}
	return false
}

func (l *List) read() (entries []Entry, err error) {
	data, err := os.ReadFile(l.file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("read the trusted texts: %w", err)
	}
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var e Entry
		err := json.Unmarshal(line, &e)
		parsed, ok := ParseDigest(e.Digest)
		if err == nil && !ok {
			err = errors.New(`"digest" is not 64 hexadecimal digits`)
		}
		if err != nil {
			return nil, fmt.Errorf("read the trusted texts: %s:%d: %w\nhint: mend or delete that line", l.file, i+1, err)
		}
		e.Digest = parsed.Digest
		entries = append(entries, e)
	}
	return entries, nil
}

// update holds a lock, so that commands that run at once lose nothing.
func (l *List) update(change func([]Entry) []Entry) error {
	unlock, err := statefile.Lock(l.file + ".lock")
	if err != nil {
		return fmt.Errorf("lock the trusted texts: %w", err)
	}
	defer unlock()
	entries, err := l.read()
	if err != nil {
		return err
	}
	var data bytes.Buffer
	for _, e := range change(entries) {
		_ = json.NewEncoder(&data).Encode(e) // strings always encode
	}
	if err := statefile.Write(l.file, data.Bytes()); err != nil {
		return fmt.Errorf("save the trusted texts: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.version = nil
	return nil
}
