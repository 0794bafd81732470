package worker

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNoThreadCanOpenASocket(t *testing.T) {
	if os.Getenv(roleVariable) == "" { // the filter is for good, so it needs a process of its own
		if output, err := self(t, "confined").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	families, results := make(chan int), make(chan error)
	go func() {
		runtime.LockOSThread() // one that is older than the filter
		for family := range families {
			_, err := unix.Socket(family, unix.SOCK_DGRAM, 0)
			results <- err
		}
	}()
	families <- unix.AF_UNIX
	if err := <-results; err != nil {
		t.Fatalf("before the filter: %v", err)
	}
	if err := leaveNetwork(); err != nil {
		t.Fatal(err)
	}
	for _, family := range []int{unix.AF_INET, unix.AF_INET6, unix.AF_UNIX, unix.AF_NETLINK} {
		families <- family
		if err := <-results; !errors.Is(err, unix.EPERM) {
			t.Errorf("family %d: got %v", family, err)
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0); errno != unix.EPERM {
		t.Errorf("io_uring: got %v", errno)
	}
	if err := exec.Command(os.Args[0], "-test.run=^$").Run(); !errors.Is(err, unix.EPERM) {
		t.Errorf("starting a program: got %v", err)
	}
}
