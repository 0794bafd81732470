package classifier

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const workerName = "drawbar-model"

// FindWorker returns the path of the worker, which is installed beside this program.
// PATH is not searched: it can name folders that an agent writes to, and the worker
// runs outside the agent's sandbox.
func FindWorker() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("find %s: %w", workerName, err)
	}
	path, err := exec.LookPath(filepath.Join(filepath.Dir(self), workerName))
	if err != nil {
		return "", fmt.Errorf("find %s: %w\nhint: `go install ./cmd/...` puts it beside drawbar", workerName, err)
	}
	return path, nil
}
