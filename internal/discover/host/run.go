package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const runLimit = 30 * time.Second // several start at once, and a tool that runs out of time names nothing for the whole run

// Run returns the output of one of the user's own tools, within a time limit.
// The tool runs on the host, so neither it, nor its working folder, nor any path
// in its environment is in the project. The error wraps [exec.ErrNotFound] if there is no such tool.
func (h Host) Run(env []string, name string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), runLimit)
	defer cancel()
	cmd, err := h.command(ctx, env, name, args...)
	var output []byte
	if err == nil {
		output, err = cmd.Output()
	}
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		cause, _, _ := strings.Cut(string(failed.Stderr), "\n")
		err = fmt.Errorf("%w: %s", err, cause)
	}
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", name, err)
	}
	return output, nil
}

// command finds name on PATH, unless it is an absolute path.
func (h Host) command(ctx context.Context, env []string, name string, args ...string) (*exec.Cmd, error) {
	dirs := slices.DeleteFunc(h.Path(), h.InProject)
	candidates := []string{name}
	if !filepath.IsAbs(name) {
		candidates = nil
		for _, dir := range dirs {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	found := slices.IndexFunc(candidates, func(path string) bool { return IsProgram(path) && !h.InProject(path) })
	if found < 0 {
		return nil, exec.ErrNotFound
	}
	cmd := exec.CommandContext(ctx, candidates[found], args...)
	cmd.Dir = "/" // tools look for settings in every folder above their own
	cmd.WaitDelay = time.Second
	cmd.Env = slices.Concat(slices.DeleteFunc(slices.Clone(h.Env), h.namesProject),
		[]string{"HOME=" + h.Dir("", ""), "PATH=" + strings.Join(dirs, string(filepath.ListSeparator))}, env)
	return cmd, nil
}

// namesProject catches the likes of NODE_OPTIONS=--require=PATH and VIRTUAL_ENV.
func (h Host) namesProject(variable string) bool {
	if h.Project != "" && strings.Contains(variable, h.Project) {
		return true
	}
	words := strings.FieldsFunc(variable, func(r rune) bool { return strings.ContainsRune("=: \"'", r) })
	return slices.ContainsFunc(words, func(word string) bool { return filepath.IsAbs(word) && h.InProject(word) })
}

// IsProgram reports whether path leads to an executable file.
func IsProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
