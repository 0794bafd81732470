package terminal

import (
	"context"
	"errors"
	"os"

	"drawbar/internal/flow"
)

// Terminal cannot be opened on Windows, where no command is sandboxed.
type Terminal struct{}

// Init does nothing.
func Init() {}

// Open refuses.
func Open(_, _, _ *os.File) (*Terminal, error) { return nil, errors.ErrUnsupported }

// Child returns no streams.
func (*Terminal) Child() Streams { return Streams{} }

// Interactive is false.
func (*Terminal) Interactive() bool { return false }

// Ask finds nobody.
func (*Terminal) Ask(context.Context, flow.Prompt) (flow.Answer, error) {
	return flow.NoAnswer, ErrNobody
}

// Suspend refuses.
func (*Terminal) Suspend() error { return errors.ErrUnsupported }

// Close does nothing.
func (*Terminal) Close() error { return nil }
