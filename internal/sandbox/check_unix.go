//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func withScratchSpec(check func(Spec) error) error {
	scratch, err := os.MkdirTemp("", "drawbar-check-")
	if err != nil {
		return fmt.Errorf("check the sandbox: %w", err)
	}
	defer os.RemoveAll(scratch)
	spec := Spec{
		Workspace:   filepath.Join(scratch, "project"),
		Home:        filepath.Join(scratch, "home"),
		PrivateHome: filepath.Join(scratch, "private"),
	}
	if err := errors.Join(os.Mkdir(spec.Workspace, 0o700), os.Mkdir(spec.PrivateHome, 0o700)); err != nil {
		return fmt.Errorf("check the sandbox: %w", err)
	}
	return check(spec)
}

func runShell(s interface {
	Start(Command) error
	Wait() (int, error)
},
) error {
	if err := s.Start(Command{Args: []string{"/bin/sh", "-c", ":"}}); err != nil {
		return err
	}
	status, err := s.Wait()
	if err == nil && status != 0 {
		return fmt.Errorf("check the sandbox: /bin/sh exited with status %d inside", status)
	}
	return err
}
