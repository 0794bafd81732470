//go:build unix

package sandbox

import (
	"errors"
	"syscall"
)

var (
	errEnded      = errors.New("the sandbox has ended")
	errNotStarted = errors.New("no command was started in the sandbox")
)

// A report is an answer, or news of the command if Stopped or Exited is set.
type report struct {
	Error                   string
	Errno                   syscall.Errno
	NotFound, NotExecutable bool

	Stopped, Exited bool
	Status          int
}

func reportOf(err error) report {
	if err == nil {
		return report{}
	}
	r := report{
		Error:         err.Error(),
		NotFound:      errors.Is(err, ErrNotFound),
		NotExecutable: errors.Is(err, ErrNotExecutable),
	}
	errors.As(err, &r.Errno)
	return r
}

func (r report) err() error {
	switch {
	case r.Error == "":
		return nil
	case r.NotFound:
		return insideError{r.Error, ErrNotFound}
	case r.NotExecutable:
		return insideError{r.Error, ErrNotExecutable}
	default:
		return insideError{r.Error, r.Errno}
	}
}

// An insideError is an error from inside, with as much of its chain as callers test for.
type insideError struct {
	text  string
	cause error
}

func (e insideError) Error() string { return e.text }
func (e insideError) Unwrap() error { return e.cause }
