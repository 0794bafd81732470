package scan

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"drawbar/internal/plain"
	"drawbar/internal/trust"
)

// Trust adds files, the text files in folders, and digests to list, and writes
// each to out. If one cannot be read, it adds none.
func Trust(list *trust.List, targets []string, out io.Writer) error {
	var entries []trust.Entry
	for _, target := range targets {
		found, err := entriesOf(target)
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("%q holds no text", target)
		}
		if err != nil {
			return fmt.Errorf("trust nothing, since %w", err)
		}
		entries = append(entries, found...)
	}
	if err := list.Add(entries...); err != nil {
		return err
	}
	return writeEntries(out, "trusted", entries)
}

// Untrust undoes [Trust], also for a file that has since been edited or deleted.
func Untrust(list *trust.List, targets []string, out io.Writer) error {
	var errs []error
	for _, target := range targets {
		entries, _ := entriesOf(target) // what cannot be read is still found by its path
		if _, isDigest := trust.ParseDigest(target); !isDigest {
			resolved, _ := resolve(target)
			entries = append(entries, trust.Entry{Path: recordedPath(target)}, trust.Entry{Path: resolved})
		}
		removed, err := list.Remove(entries...)
		if err != nil {
			return err
		}
		if len(removed) == 0 {
			errs = append(errs, fmt.Errorf("untrust %q: it is not trusted", target))
		}
		errs = append(errs, writeEntries(out, "untrusted", removed))
	}
	return errors.Join(errs...)
}

// entriesOf returns all that it could read, and the first error. What looks like a
// digest is one, or a clone could have a file of that name trusted in its place.
func entriesOf(target string) (entries []trust.Entry, first error) {
	if entry, ok := trust.ParseDigest(target); ok {
		return []trust.Entry{entry}, nil
	}
	for r := range walk([]string{target}) {
		if r.status == "" {
			var text string
			if text, r = r.read(); r.status == "" {
				entries = append(entries, trust.File(recordedPath(r.path), text))
			}
		}
		if r.status == unread {
			first = cmp.Or(first, fmt.Errorf("%q cannot be read: %s", r.path, r.reason))
		}
	}
	return entries, first
}

// recordedPath is a file's path as an agent names it: absolute, with no link among its folders.
func recordedPath(path string) string {
	dir, name := filepath.Split(path)
	if resolved, err := resolve(dir); err == nil {
		return filepath.Join(resolved, name)
	}
	abs, _ := filepath.Abs(path) // its folder is gone
	return abs
}

func writeEntries(out io.Writer, verb string, entries []trust.Entry) error {
	for _, e := range entries {
		line := verb + " " + e.Digest
		if e.Path != "" {
			line += " " + plain.Line(e.Path)
		}
		if _, err := fmt.Fprintln(out, line); err != nil {
			return fmt.Errorf("write report: %w", err)
		}
	}
	return nil
}
