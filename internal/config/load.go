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
	Dir       string // where in it the command starts; see [loader.tighten]
	Home      string // what "~" stands for
	System    string // in place of [SystemFile]; never from the user's word

	systemRequired bool
}

// Load reads the settings, and holds them to the floors of the system-wide file. It checks
// every table, whether or not it applies to the workspace.
func Load(src Source) (*Settings, error) {
	l, err := loadFile(src)
	if err != nil {
		return nil, err
	}
	return l.settings, nil
}

func loadFile(src Source) (*loader, error) {
	if absent(src.File) && !src.Required {
		src.File = ""
		return loadText(src, nil)
	}
	text, err := readText(src.File)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	return loadText(src, text)
}

// absent is false for a broken link: there are settings, and we cannot see them.
func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func loadText(src Source, text []byte) (*loader, error) {
	floor, err := loadFloor(src)
	if err != nil {
		return nil, err
	}
	l, err := newLoader(src.File, src.Home)
	if err != nil {
		return nil, err
	}
	l.settings.Floor, l.start = floor, src.Dir
	return l, locate(src.File, l.load(text, src.Workspace))
}

func newLoader(file, home string) (l *loader, err error) {
	if file != "" {
		if file, err = filepath.Abs(file); err != nil {
			return nil, fmt.Errorf("read settings: %w", err)
		}
	}
	l = &loader{settings: Defaults(), dir: filepath.Dir(file), home: home, written: map[string]*value{}}
	l.settings.File = file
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
	start     string   // absolute; "" if it is the workspace

	judgeTable, quarantineTable *value
	quarantines                 map[*tool.Quarantine]pendingQuarantine

	root    *value
	folders []override
	written map[string]*value // by "table.key": the innermost that applies
	turned  map[string]bool   // the dials that a floor has moved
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
	listOverrides := field{"workspace", into(&l.folders, l.overrides)}
	if err := l.setFields(root, append(l.topFields(), listOverrides)); err != nil {
		return err
	}
	if err := l.applyOverrides(); err != nil {
		return err
	}
	if err := cmp.Or(l.judge().check("the judge"), l.quarantine().check("quarantine")); err != nil {
		return err
	}
	if err := l.readCAs(); err != nil {
		return err
	}
	if floor := l.settings.Floor; floor != nil {
		floor.raise(l)
	}
	return l.finishQuarantines()
}

func readText(path string) ([]byte, error) {
	data, err := readBytes(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fileError(path, err)
	}
	return text, nil
}

func readBytes(path string) ([]byte, error) {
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
	return data, nil
}

// fileError quotes the path, which the system's own error does not.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%q: %w", path, err)
}
