//go:build unix

package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"drawbar/internal/seatbelt"
)

// probeArg is the argument of the program that the launcher starts. That process
// tries the walls and then becomes the command, so both have the very same walls.
const probeArg = "drawbar-seatbelt-probe"

func initSeatbelt() {
	switch {
	case len(os.Args) > 2 && os.Args[0] == seatbelt.KeeperName:
		syscall.Exit(seatbelt.Keep(os.Args[1], os.Args[2:]))
	case len(os.Args) == 2 && os.Args[1] == probeArg:
		probeThenExec(os.NewFile(seatbelt.ProbeFD, "orders"))
		syscall.Exit(1)
	}
}

// An order is the command, which is sent only once the walls have held.
type order struct{ Args, Env []string }

// probeThenExec runs inside. It returns only if the command did not start.
func probeThenExec(drawbar *os.File) {
	syscall.CloseOnExec(seatbelt.ProbeFD) // its end is the news that the command runs
	in, out := gob.NewDecoder(drawbar), gob.NewEncoder(drawbar)
	var attempts []seatbelt.Attempt
	if in.Decode(&attempts) != nil {
		return
	}
	var outcomes []seatbelt.Outcome
	for _, attempt := range attempts {
		outcomes = append(outcomes, attempt.Try())
	}
	var command order
	if out.Encode(outcomes) != nil || in.Decode(&command) != nil {
		return
	}
	program, err := lookPath(command.Args[0], command.Env)
	if err == nil {
		err = execError(program, syscall.Exec(program, command.Args, command.Env))
	}
	_ = out.Encode(reportOf(err))
}

// probeThenStart is the other end of probeThenExec.
func (s *Seatbelt) probeThenStart(probe net.Conn, cmd Command) error {
	attempts, removeBait, err := s.layBait()
	if err != nil {
		return fmt.Errorf("prepare the probe of the sandbox: %w", err)
	}
	defer removeBait()
	_ = probe.SetDeadline(time.Now().Add(s.patience))
	in, out := gob.NewDecoder(probe), gob.NewEncoder(probe)
	var outcomes []seatbelt.Outcome
	if err = out.Encode(attempts); err == nil {
		err = in.Decode(&outcomes)
	}
	if err != nil {
		return fmt.Errorf("nothing was run: the probe was inconclusive: no answer came from inside %s: %w\n"+
			"hint: Seatbelt does not nest, so start Drawbar outside any other sandbox", s.launcher, err)
	}
	if err := seatbelt.Judge(attempts, outcomes); err != nil {
		return fmt.Errorf("nothing was run: %w\nhint: run the agent in a Linux VM or container, with \"drawbar serve\" as its only way out", err)
	}

	var failure report
	if err = out.Encode(order{cmd.Args, cmd.Env}); err == nil {
		if err = in.Decode(&failure); errors.Is(err, io.EOF) {
			return nil
		}
	}
	return fmt.Errorf("start %q: %w", cmd.Args[0], errors.Join(err, failure.err()))
}

// layBait sets up what the command must not reach. The probe aims at nothing else but the run's own files.
func (s *Seatbelt) layBait() (attempts []seatbelt.Attempt, remove func(), err error) {
	file, socketPath := filepath.Join(s.folder, "outside"), filepath.Join(s.folder, "s")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, nil, err
	}
	socket, err := net.Listen("unix", socketPath)
	if err != nil {
		return nil, nil, errors.Join(err, listener.Close())
	}
	attempts = []seatbelt.Attempt{
		{Act: seatbelt.Connect, Target: fmt.Sprint("127.0.0.1:", s.proxy), Needed: true},
		{Act: seatbelt.Create, Target: s.policy.Writable[0], Needed: true},
		{Act: seatbelt.Connect, Target: listener.Addr().String()},
		{Act: seatbelt.ConnectUnix, Target: socketPath},
		{Act: seatbelt.Read, Target: file},
		{Act: seatbelt.Write, Target: file},
		{Act: seatbelt.Signal, Target: "drawbar", PID: os.Getpid()},
		{Act: seatbelt.Inspect, Target: "drawbar", PID: os.Getpid()},
	}
	attempts = append(attempts, firstThatWorks(seatbelt.Write, s.policy.Protected)...)
	for _, path := range s.hidden {
		attempts = append(attempts, firstThatWorks(seatbelt.Read, append(filesIn(path), path))...)
	}
	return attempts, func() { _, _ = listener.Close(), socket.Close() }, nil
}

func filesIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") { // another run's draft would vanish
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// firstThatWorks returns an attempt on a regular file among paths that only a wall could stop, or none.
// It leaves programs alone: macOS may kill one that is opened for writing.
func firstThatWorks(act seatbelt.Act, paths []string) []seatbelt.Attempt {
	for _, path := range paths {
		attempt := seatbelt.Attempt{Act: act, Target: path}
		if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeType|0o111) == 0 && attempt.Try().Worked {
			return []seatbelt.Attempt{attempt}
		}
	}
	return nil
}
