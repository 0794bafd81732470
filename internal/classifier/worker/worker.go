//go:build linux || darwin

// Package worker is the process that runs transformer classifiers for Drawbar.
//
// It is a process of its own because ONNX Runtime can crash, and must not reach
// the network. Linking it makes a program dynamic. Start with [Main].
package worker

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"drawbar/internal/classifier/wire"
)

// Main serves the standard input until it ends, and does not return.
func Main() {
	if len(os.Args) > 1 || term.IsTerminal(0) {
		fmt.Fprintln(os.Stderr, "error: drawbar-model is started by drawbar, and takes no arguments\nhint: see `drawbar models --help`")
		os.Exit(2)
	}
	os.Clearenv()
	// Started as /proc/self/exe, it would be "exe" in top and in the kernel's log.
	_ = os.WriteFile("/proc/self/comm", []byte(wire.Program), 0)
	replies, err := takeStdout()
	if err != nil {
		exit(err)
	}
	var setup wire.Setup
	if err := wire.Read(os.Stdin, &setup); err != nil {
		exit(err)
	}
	// Input is read apart from the work, so that the end of the parent ends us
	// even inside a call that never returns.
	batches := make(chan wire.Batch)
	go func() {
		for {
			var batch wire.Batch
			err := wire.Read(os.Stdin, &batch)
			if errors.Is(err, io.EOF) {
				// C's exit handlers can wait for a lock that the stuck call holds.
				err = errors.Join(err, unix.Kill(os.Getpid(), unix.SIGKILL))
			}
			if err != nil {
				exit(err)
			}
			batches <- batch
		}
	}()
	exit(serve(setup, batches, replies))
}

// takeStdout returns the standard output, and sends what libraries print to standard error.
func takeStdout() (io.Writer, error) {
	fd, err := unix.Dup(1)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "replies"), unix.Dup2(2, 1)
}

func exit(err error) {
	if errors.Is(err, io.EOF) {
		os.Exit(0)
	}
	fmt.Fprintln(os.Stderr, "error:", err)
	os.Exit(1)
}
