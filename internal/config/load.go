package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drawbar/internal/plain"
	"drawbar/internal/tool"
)

// maxFileSize bounds the settings file and each file that it names.
const maxFileSize = 1 << 20

// A Source says which settings to load, and for what.
type Source struct {
	File      string
	Required  bool   // the user named the file, so it must exist
	Workspace string // the project folder; "" applies no [workspace] table
	Home      string // what "~" stands for
}

// Load reads the settings. It checks every table, whether or not it applies to the workspace.
func Load(src Source) (*Settings, error) {
	// A broken link is not an absent file: the user has settings, and we cannot see them.
	if _, err := os.Lstat(src.File); errors.Is(err, fs.ErrNotExist) && !src.Required {
		return Defaults(), nil
	}
	text, err := readText(src.File)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	l, err := loadText(src, text)
	if err != nil {
		return nil, err
	}
	return l.settings, nil
}

func loadText(src Source, text []byte) (*loader, error) {
	file, err := filepath.Abs(src.File)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	l := &loader{settings: Defaults(), dir: filepath.Dir(file), home: src.Home}
	l.settings.File = file
	if err := l.load(text, src.Workspace); err != nil {
		return nil, locate(src.File, err)
	}
	return l, nil
}

// locate puts the file and the line before a problem.
func locate(file string, err error) error {
	if p, ok := errors.AsType[*problem](err); ok {
		return fmt.Errorf("%s:%d: %w", plain.Line(file), p.line, err)
	}
	return err
}

// A loader applies tables to settings, each over what came before.
type loader struct {
	settings  *Settings
	dir, home string
	caFiles   []caFile // read last, once it is known which list counts
	workspace string   // absolute; "" if there is none

	judgeTable, quarantineTable *value
	quarantines                 map[*tool.Quarantine]pendingQuarantine

	root, allowList *value // where an edit can add a host
}

func (l *loader) load(text []byte, workspace string) error {
	root, err := parse(text)
	if err != nil {
		return err
	}
	l.root = root
	if workspace != "" {
		if l.workspace, err = filepath.Abs(workspace); err != nil {
			return fmt.Errorf("find the settings for workspace %w", fileError(workspace, err))
		}
	}
	var overrides []override
	listOverrides := field{"workspace", into(&overrides, l.overrides)}
	if err := l.setFields(root, append(l.topFields(), listOverrides)); err != nil {
		return err
	}
	if err := l.applyOverrides(overrides, workspace); err != nil {
		return err
	}
	if err := cmp.Or(l.judge().check("the judge"), l.quarantine().check("quarantine")); err != nil {
		return err
	}
	if err := l.finishQuarantines(); err != nil {
		return err
	}
	return l.readCAs()
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, fileError(path, err)
	}
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%q is larger than the limit of %d MiB", path, maxFileSize>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fileError(path, err)
	}
	return text, nil
}

// fileError quotes the path, which the system's own error does not.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%q: %w", path, err)
}
