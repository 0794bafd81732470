package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"drawbar/internal/demo"
	"drawbar/internal/selftest"
)

// A stage is a throwaway user, with a HOME, a project and settings, on which `demo`
// and `doctor` run the real sandbox without touching anything of the real user's.
type stage struct {
	*app
	root, home, project, state string
}

func (a *app) newStage(settings string, project map[string]string) (*stage, error) {
	root, err := os.MkdirTemp("", "drawbar-")
	if err != nil {
		return nil, err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	s := &stage{root: root, home: filepath.Join(root, "home")}
	s.project, s.state = filepath.Join(s.home, "project"), filepath.Join(s.home, "drawbar")
	s.app = &app{
		env:   []string{"HOME=" + s.home, "DRAWBAR_HOME=" + s.state, "PATH=/usr/bin:/bin"},
		stdin: a.stdin, stdout: a.stdout, stderr: a.stderr, systemFile: os.DevNull,
	}
	err = s.write(filepath.Join(s.state, "config.toml"), settings)
	for path, content := range project {
		err = errors.Join(err, s.write(filepath.Join(s.project, path), content))
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *stage) write(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// play runs `drawbar inside ARGS` in the stage's sandbox.
func (s *stage) play(args ...string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// The parts read nothing, so the user's keys are left to the user's shell.
	if s.stdin, err = os.Open(os.DevNull); err != nil {
		return err
	}
	defer s.stdin.Close()
	status, err := s.run(job{args: append([]string{self, "inside"}, args...), workspace: s.project, dir: s.project, readOnly: []string{self}, noSummary: true})
	if err == nil && status != 0 && status != exitRefused { // which the demo means to be
		err = fmt.Errorf("the sandboxed part ended with status %d", status)
	}
	return err
}

func (s *stage) remove() { _ = os.RemoveAll(s.root) }

// insideCommand holds the parts of `demo` and `doctor` that run in the sandbox.
func (a *app) insideCommand() *cobra.Command {
	command := &cobra.Command{Use: "inside", Hidden: true}
	command.AddCommand(&cobra.Command{
		Use: "agent", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return demo.Agent(a.stdout) },
	}, &cobra.Command{
		Use: "self-test BAIT", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			var bait selftest.Bait
			if err := json.Unmarshal([]byte(args[0]), &bait); err != nil {
				return err
			}
			return a.printJSON(selftest.Run(bait))
		},
	})
	return command
}
