package platform

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// On Windows, syscall.ECONNREFUSED and its like are made-up numbers that no call returns.
var (
	errRefused  = windows.WSAECONNREFUSED
	resetErrors = []error{windows.WSAECONNRESET, windows.WSAECONNABORTED, windows.ERROR_BROKEN_PIPE}
)

// CommandSignals are those that a user sends to a command, and that whoever stands in for it passes on.
var CommandSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}

// Detach keeps cmd from the user's console. When its context ends, only cmd itself is ended.
func Detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// AwaitHangUp never returns: Windows tells of a closed pipe only to one who writes to it.
func AwaitHangUp(*os.File) { select {} }
