package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/lazy"
	"drawbar/internal/platform"
)

const maxAnswer = 1 << 20

// A Helper is a program that hands out a credential.
type Helper struct {
	Command []string
	Env     []string // besides the user's own
	Input   string
}

// Ask runs helper as [Host.Run] would, but with no terminal, so that it cannot prompt on
// the agent's screen. The error holds nothing that the helper printed, which may be secret.
func (h Host) Ask(ctx context.Context, helper Helper) ([]byte, error) {
	name := helper.Command[0]
	if err := h.CheckCommand(helper.Command...); err != nil {
		return nil, err
	}
	cmd, err := h.command(ctx, helper.Env, name, helper.Command[1:]...)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", name, err)
	}
	var answer boundedBuffer
	cmd.Stdin, cmd.Stdout = strings.NewReader(helper.Input), &answer
	platform.Detach(cmd)
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("%s did not answer in time", name)
	case answer.full:
		return nil, fmt.Errorf("%s printed more than %d MiB", name, maxAnswer>>20)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay): // it may leave a daemon that holds its output open
		return answer.data.Bytes(), fmt.Errorf("%s failed: %w", name, err)
	}
	return answer.data.Bytes(), nil
}

var (
	homeSpellings = []string{"~/", "$HOME/", "${HOME}/"}
	remoteAddress = lazy.Regexp(`\w://\w`) // which is no path, once it is split at the colon
)

// CheckCommand refuses a command, or a line for the shell, that names something the agent could change.
func (h Host) CheckCommand(command ...string) error {
	dirs := slices.DeleteFunc(h.Path(), h.InProject)
	line := remoteAddress().ReplaceAllString(strings.Join(command, " "), "_")
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("=: \t\n;|&<>()!`", r) })
	for _, word := range slices.Concat(command, words) {
		word = strings.NewReplacer(`"`, "", "'", "").Replace(word)
		for _, home := range homeSpellings {
			if rest, ok := strings.CutPrefix(word, home); ok {
				word = h.Dir("", rest)
			}
		}
		planted := func(dir string) bool {
			return IsProgram(filepath.Join(dir, word)) && h.InProject(filepath.Join(dir, word))
		}
		if filepath.IsAbs(word) && h.InProject(word) || slices.ContainsFunc(dirs, planted) {
			return fmt.Errorf("it depends on %q, which the agent could change", word)
		}
	}
	return nil
}

type boundedBuffer struct {
	data bytes.Buffer
	full bool
}

func (b *boundedBuffer) Write(p []byte) (int, error) {
	if b.full = b.data.Len()+len(p) > maxAnswer; b.full {
		return 0, bytes.ErrTooLarge
	}
	return b.data.Write(p)
}
