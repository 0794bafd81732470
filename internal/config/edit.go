package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/statefile"
)

// The reasons why an edit is refused, other than the state of the file.
var (
	ErrChoice = errors.New("no such choice")
	ErrFloor  = errors.New("the system-wide settings do not allow it")
)

// Set gives one of the keys of [Inspect] a value for src's workspace, or for all if src names none.
// A value of "" takes the key out. All else in the file stays as it is, comments included.
func Set(src Source, key, value string) error {
	d, ok := dialOf(key)
	if !ok || value != "" && !slices.Contains(d.choices, value) {
		return fmt.Errorf("set %s to %s: %w", quote(key), quote(value), ErrChoice)
	}
	return edit(src, setting(d, value))
}

// A change edits the text of a file, and then confirms the effect.
type change struct {
	apply func(before *loader, file document) ([]byte, error)
	done  func(after *loader) bool
}

func setting(d dial, value string) change {
	return change{func(before *loader, file document) ([]byte, error) {
		key, keys := d.key, append(before.scope(), strings.Split(d.key, ".")...)
		switch floor := before.settings.Floor; {
		case value == "":
			return file.remove(keys), nil
		case !d.admits(value, floor.least(key)):
			return nil, fmt.Errorf("%s = %s: %w: %s sets %s", key, d.literal(value), ErrFloor, floor.File, d.literal(floor.least(key)))
		}
		return file.put(keys, d.literal(value)), nil
	}, func(after *loader) bool { return after.own(d) == value }}
}

// AllowHost adds host to the network.allow list that counts for src's workspace, with the care of [Set].
func AllowHost(src Source, host flow.HostPattern) error {
	allowed := func(l *loader) bool { return slices.Contains(l.settings.Rules.Allow, host) }
	return edit(src, change{func(before *loader, file document) ([]byte, error) {
		item := strconv.Quote(host.String())
		switch list := before.written["network.allow"]; {
		case allowed(before):
			return file.text, nil
		case !before.settings.Floor.admitsHost(host):
			return nil, fmt.Errorf("allow %s: %w", host, ErrFloor)
		case list != nil:
			return file.prepend(list, item), nil
		}
		return file.put([]string{"network", "allow"}, "["+item+"]"), nil
	}, allowed})
}

// edit replaces the file in one step, if the changed text loads and has the effect.
func edit(src Source, c change) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("save to the settings: %w", err)
		}
	}()
	path, err := filepath.EvalSymlinks(src.File) // a link into the user's dotfiles stays a link
	if errors.Is(err, fs.ErrNotExist) {
		path, err = src.File, os.MkdirAll(filepath.Dir(src.File), 0o700)
	}
	if err != nil {
		return err
	}
	// Two runs may save at once. The file itself is about to be replaced, so its folder holds the lock.
	unlock, err := statefile.LockFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer unlock()

	var saved []byte
	mode := fs.FileMode(0o600)
	if info, err := os.Lstat(path); err == nil {
		if saved, err = readBytes(path); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	}
	edited, err := rewrite(src, saved, c)
	if err != nil || bytes.Equal(edited, saved) {
		return err
	}
	if err := statefile.Write(path, edited); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

func rewrite(src Source, saved []byte, c change) ([]byte, error) {
	code := encodingOf(saved)
	text, err := code.NewDecoder().Bytes(saved)
	if err != nil {
		return nil, fileError(src.File, err)
	}
	before, err := loadText(src, text)
	if err != nil {
		return nil, err
	}
	if text, err = c.apply(before, document{text, before.root}); err != nil {
		return nil, err
	}
	after, err := loadText(src, text)
	if err != nil {
		return nil, fmt.Errorf("the change would break the file: %w", err)
	}
	if !c.done(after) {
		return nil, fmt.Errorf("%s is laid out in a way that cannot be edited safely: make the change by hand", plain.Line(src.File))
	}
	edited, err := code.NewEncoder().Bytes(text)
	if len(edited) > maxFileSize {
		return nil, fmt.Errorf("%q would be larger than the limit of %d MiB", src.File, maxFileSize>>20)
	}
	return edited, err
}

// encodingOf goes by the byte order mark, which the encoder puts back.
func encodingOf(saved []byte) encoding.Encoding {
	for mark, code := range map[string]encoding.Encoding{
		"\xef\xbb\xbf": unicode.UTF8BOM,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if bytes.HasPrefix(saved, []byte(mark)) {
			return code
		}
	}
	return encoding.Nop
}
