package classifier

import "syscall"

// There is no worker for Windows, as [FindWorker] says.

func ownGroup() *syscall.SysProcAttr { return nil }

func lowerPriority(int) {}
