//go:build unix

package seatbelt

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"syscall"
	"time"
)

const dialLimit = 5 * time.Second

// An Act is something that a process can try, and that leaves nothing changed.
type Act string

// The acts, worded to come before their target.
const (
	Connect     Act = "connect to"
	ConnectUnix Act = "connect to the socket"
	Read        Act = "read"
	Write       Act = "open for writing"
	Create      Act = "make a file in"
	Signal      Act = "signal"
	Inspect     Act = "read the environment of"
)

// An Attempt is one check of the walls.
type Attempt struct {
	Act    Act
	Target string
	PID    int  // for Signal and Inspect
	Needed bool // it must work inside; otherwise it must be refused
}

// An Outcome is how an attempt ended. The zero value is neither success nor refusal.
type Outcome struct {
	Worked bool
	Errno  syscall.Errno
	Error  string
}

func (a Attempt) String() string { return fmt.Sprintf("%s %q", a.Act, a.Target) }

// Try makes the attempt in this process.
func (a Attempt) Try() Outcome {
	err := a.try()
	if err == nil {
		return Outcome{Worked: true}
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return Outcome{Errno: errno, Error: err.Error()}
}

func (a Attempt) try() error {
	switch a.Act {
	case Connect:
		return closed(net.DialTimeout("tcp4", a.Target, dialLimit))
	case ConnectUnix:
		return closed(net.DialTimeout("unix", a.Target, dialLimit))
	case Read:
		return closed(os.OpenFile(a.Target, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	case Write:
		return closed(os.OpenFile(a.Target, os.O_WRONLY|syscall.O_NONBLOCK, 0))
	case Create:
		file, err := os.CreateTemp(a.Target, ".drawbar-probe-")
		if err != nil {
			return err
		}
		return errors.Join(file.Close(), os.Remove(file.Name()))
	case Signal:
		return syscall.Kill(a.PID, 0)
	case Inspect:
		return readEnvironment(a.PID)
	}
	return fmt.Errorf("unknown act %q", a.Act)
}

func closed(opened interface{ Close() error }, err error) error {
	if err == nil {
		_ = opened.Close()
	}
	return err
}

// refusals are a wall's answers. A timeout or a closed port is not among them.
var refusals = []syscall.Errno{syscall.EPERM, syscall.EACCES, syscall.EROFS, syscall.ENOENT, syscall.ESRCH}

// Judge returns nil if the outcomes from inside prove every wall. It is called outside,
// and makes each refused attempt again: one that fails there too has proved nothing.
func Judge(attempts []Attempt, inside []Outcome) error {
	if len(inside) != len(attempts) {
		return fmt.Errorf("the probe was inconclusive: it answered %d of %d checks", len(inside), len(attempts))
	}
	var failures []error
	for i, attempt := range attempts {
		if err := attempt.judge(inside[i]); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

func (a Attempt) judge(inside Outcome) error {
	switch {
	case a.Needed && inside.Worked:
		return nil
	case a.Needed:
		return fmt.Errorf("the sandbox is too tight: it could not %s: %s", a, inside.Error)
	case inside.Worked:
		return fmt.Errorf("a wall gave way: the sandbox could %s", a)
	case !slices.Contains(refusals, inside.Errno):
		return fmt.Errorf("the probe was inconclusive: the attempt to %s failed without a refusal: %s", a, inside.Error)
	}
	if outside := a.Try(); !outside.Worked {
		return fmt.Errorf("the probe was inconclusive: Drawbar itself could not %s: %s", a, outside.Error)
	}
	return nil
}
