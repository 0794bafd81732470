package classifier

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"drawbar/internal/classifier/wire"
)

// host is this program's path, if the worker is linked into it.
var host string

// HostWorker makes this program its own worker, and belongs at the start of main.
// In the process that a [Tier] starts it calls worker, which must not return.
func HostWorker(worker func()) {
	if len(os.Args) == 1 && os.Args[0] == wire.Program {
		worker()
	}
	host, _ = ownPath() // without it, FindWorker reports the cause
}

// FindWorker returns the path of this program if it hosts the worker, or else of the worker
// beside it. PATH is not searched: it can name folders that an agent writes to, and the
// worker runs outside the agent's sandbox.
func FindWorker() (string, error) {
	if host != "" {
		return host, nil
	}
	if runtime.GOOS == "windows" {
		return "", errors.New("the model tier does not run on Windows\nhint: set detect.model to \"off\", or use WSL 2")
	}
	path, err := ownPath()
	if err == nil {
		path, err = exec.LookPath(filepath.Join(filepath.Dir(path), wire.Program))
	}
	if err != nil {
		return "", fmt.Errorf("find %s: %w\nhint: this drawbar is static, and needs beside it the %[1]s that came with it", wire.Program, err)
	}
	return path, nil
}

func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}

// startsFromImage reports whether program starts from the image that is running, which
// nobody can write to and which outlasts an upgrade, and so not from its path.
func startsFromImage(program string) bool {
	return runtime.GOOS == "linux" && host != "" && program == host
}

func workerCommand(ctx context.Context, program string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program)
	if program == host {
		cmd.Args[0] = wire.Program
	}
	if startsFromImage(program) {
		cmd.Path = "/proc/self/exe"
	}
	return cmd
}
