//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// lookPath finds a program as a shell does: the first match that is executable.
func lookPath(name string, env []string) (string, error) {
	path := defaultPath
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			path = value
		}
	}
	folders := filepath.SplitList(path)
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	failure := ErrNotFound
	for _, folder := range folders {
		file := name
		if folder != "" {
			file = folder + "/" + name
		}
		info, err := os.Stat(file)
		if err != nil || info.IsDir() && file != name {
			continue
		}
		if !info.IsDir() && unix.Access(file, unix.X_OK) == nil {
			return file, nil
		}
		failure = fmt.Errorf("%w: %q is not an executable file", ErrNotExecutable, file)
	}
	return "", failure
}

// execError explains why a program that lookPath found did not start.
func execError(program string, err error) error {
	if errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("%w: the interpreter of %q is not in the sandbox", ErrNotExecutable, program)
	}
	return fmt.Errorf("%w: %w", ErrNotExecutable, err)
}
