// Package terminal stands between the user's terminal and a command that is not
// trusted. The command runs on a pseudo-terminal of ours; [Terminal.Ask] draws a
// prompt over it that it can neither see nor answer, and then puts its screen back.
//
// Main must call [Init] first. Then call [Open], start the command on [Terminal.Child]
// in a new session, and call [Terminal.Close] once it has ended.
package terminal

import (
	"errors"
	"os"
)

// ErrNobody is Ask's error where no person can be asked, or the terminal has gone.
var ErrNobody = errors.New("no terminal to ask on")

// Streams are the files to start the command with. They stay the Terminal's to close.
type Streams struct {
	Stdin, Stdout, Stderr *os.File
	// TTY is to be the controlling terminal, and is nil if no stream is a
	// terminal. Either way the command needs a session of its own, or /dev/tty
	// is the real one.
	TTY *os.File
}
