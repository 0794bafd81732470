package seatbelt

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readEnvironment asks by number, as an intruder would: a refused look-up of the name proves nothing.
func readEnvironment(pid int) error {
	const sysSysctl, ctlKern, kernProcArgs2 = 202, 1, 49
	name, data := [...]int32{ctlKern, kernProcArgs2, int32(pid)}, make([]byte, 256<<10)
	size := uintptr(len(data))
	_, _, errno := syscall.Syscall6(sysSysctl, uintptr(unsafe.Pointer(&name)), uintptr(len(name)),
		uintptr(unsafe.Pointer(&data[0])), uintptr(unsafe.Pointer(&size)), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

func processes() []process {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var all []process
	for _, entry := range table {
		pid := int(entry.Proc.P_pid)
		if session, err := unix.Getsid(pid); err == nil {
			all = append(all, process{identity{pid, entry.Proc.P_starttime.Nano()}, int(entry.Eproc.Ppid), session})
		}
	}
	return all
}
