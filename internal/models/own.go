package models

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

// The files of a model.
const (
	weightsFile   = "model.onnx"
	tokenizerFile = "tokenizer.json"
	configFile    = "config.json"
)

// ownFolder checks a folder that the settings name.
func (s *Store) ownFolder(dir string) (string, error) {
	if _, err := os.Stat(dir); err != nil {
		return "", fmt.Errorf("use the model in %q: %w", dir, cause(err))
	}
	for _, name := range []string{weightsFile, tokenizerFile, configFile} {
		err := s.checkOwn(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			err = s.checkOwn(filepath.Join(dir, "onnx", name))
		}
		if err != nil && (name != configFile || !errors.Is(err, fs.ErrNotExist)) {
			return "", fmt.Errorf("use the model in %q: %s: %w", dir, name, err)
		}
	}
	return dir, nil
}

// ownRuntime checks a library that the settings name.
func (s *Store) ownRuntime(library string) (string, error) {
	if err := s.checkOwn(library); err != nil {
		return "", fmt.Errorf("use the runtime %q: %w", library, err)
	}
	return library, nil
}

func (s *Store) checkOwn(path string) error {
	if s.host.InProject(path) {
		return errors.New("it is in the project, where an agent could replace it\nhint: move it out of the project")
	}
	return checkContent(path)
}

// checkContent names what a failed download leaves in place of a file.
func checkContent(path string) error {
	content, err := os.OpenFile(path, host.ReadFlags, 0)
	if err != nil {
		return cause(err)
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, headSize))
	switch {
	case err != nil:
		return cause(err)
	case len(head) == 0:
		return errors.New("it is empty")
	case webPage().Match(head):
		return errors.New("it is an HTML page, such as a failed download leaves")
	case bytes.HasPrefix(head, []byte("version https://git-lfs.")):
		return errors.New("it is a Git LFS pointer, not the file itself\nhint: run `git lfs pull` in the repository that it comes from")
	}
	return nil
}

const headSize = 512

// No JSON, ONNX file, library or archive starts with a tag.
var webPage = lazy.Regexp(`^\x{FEFF}?\s*<[!?a-zA-Z][!-~ ]`)

// cause drops the path from a file's error, for a message that already has it.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
