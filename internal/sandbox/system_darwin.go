package sandbox

import (
	"net"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"

	"drawbar/internal/seatbelt"
)

// Check builds a sandbox and runs a command in it. An error says what failed,
// with the fix on a line that starts with "hint: ".
func Check() error {
	return withScratchSpec(func(spec Spec) error {
		s, err := NewSeatbelt(seatbelt.Launcher)
		if err != nil {
			return err
		}
		defer s.Close()
		proxy, err := net.Listen("tcp4", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer proxy.Close()
		if err := s.Build(spec, Ports{Proxy: proxy.Addr().(*net.TCPAddr).AddrPort().Port()}); err != nil {
			return err
		}
		return runShell(s)
	})
}

// kernelName returns a folder's path as Seatbelt will see it: in the disk's own
// letter case and form of accents, and without /System/Volumes/Data before it.
func kernelName(folder string) string {
	fd, err := unix.Open(folder, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return folder
	}
	defer unix.Close(fd)
	name := new([unix.PathMax]byte)
	var pin runtime.Pinner
	pin.Pin(name)
	defer pin.Unpin()
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(name)))); err != nil {
		return folder
	}
	return unix.ByteSliceToString(name[:])
}
