//go:build unix

package classifier

import "syscall"

// niceness lets requests go first, and still leaves the worker a share of a busy machine.
const niceness = 10

// ownGroup leaves Ctrl-C to the agent. It is no new session, since niceness counts only within one.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func lowerPriority(group int) {
	_ = syscall.Setpriority(syscall.PRIO_PGRP, group, niceness) // if it fails, scans compete with requests
}
