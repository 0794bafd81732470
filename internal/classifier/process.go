package classifier

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"drawbar/internal/classifier/wire"
	"drawbar/internal/plain"
)

// A process is one run of the worker.
type process struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	replies  io.ReadCloser
	stderr   firstBytes
	ended    chan struct{} // closed once it has been waited for
}

// startProcess runs program until ctx is done. The worker also ends when its input
// closes, which is how it follows a parent that is killed.
func startProcess(ctx context.Context, program string) (*process, error) {
	p := &process{cmd: workerCommand(ctx, program), ended: make(chan struct{})}
	p.cmd.Env = []string{}
	p.cmd.Dir = "/" // the workspace is the agent's, and no place to look for libraries
	p.cmd.SysProcAttr = ownGroup()
	p.cmd.Stderr = &p.stderr
	p.cmd.WaitDelay = time.Second
	// Not StdoutPipe, which drops a reply that is followed at once by the worker's end.
	replies, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.replies, p.cmd.Stdout = replies, theirs
	if p.requests, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		replies.Close()
		if _, missing := os.Stat(program); errors.Is(err, fs.ErrNotExist) && missing == nil {
			err = fmt.Errorf("%w\nhint: the worker needs glibc's loader, which this system seems to lack", err)
		}
		return nil, fmt.Errorf("start the model worker: %w", err)
	}
	lowerPriority(p.cmd.Process.Pid)
	go func() {
		_ = p.cmd.Wait() // ProcessState tells how it ended
		close(p.ended)
	}()
	return p, nil
}

var errHung = errors.New("the model worker gave no answer")

// exchange sends one frame and returns the reply. After an error the process is gone.
func (p *process) exchange(message any, limit time.Duration) (wire.Reply, error) {
	watchdog := time.AfterFunc(limit, p.stop)
	var reply wire.Reply
	err := wire.Write(p.requests, message)
	if err == nil {
		err = wire.Read(p.replies, &reply)
	}
	if !watchdog.Stop() {
		p.stop()
		return reply, fmt.Errorf("%w in %v", errHung, limit)
	}
	if err == nil {
		return reply, nil
	}
	p.stop()
	if !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, fs.ErrClosed) {
		return reply, fmt.Errorf("read the model worker's answer: %w", err)
	}
	return reply, p.death()
}

// death describes the end of a process that has ended.
func (p *process) death() error {
	line, _, _ := strings.Cut(string(bytes.TrimSpace(p.stderr)), "\n")
	if line != "" {
		line = ": " + plain.Line(line)
	}
	return fmt.Errorf("the model worker died (%v)%s", p.cmd.ProcessState, line)
}

// stop ends the process if it runs, and waits for it.
func (p *process) stop() {
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.ended
	p.replies.Close()
}

// firstBytes keeps the start of what is written to it, where a crash names its cause.
type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	const kept = 400
	*b = append(*b, data[:min(len(data), kept-len(*b))]...)
	return len(data), nil
}
