package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// dropPrivileges takes the calling thread's capabilities for good. An empty
// bounding set keeps uid 0 from regaining them at exec.
func dropPrivileges() error {
	// Root keeps one. The kernel asks for it before mapping uid 0 into a nested
	// user namespace, and such a namespace would grant it anyway.
	var kept uint32
	if os.Geteuid() == 0 {
		kept = 1 << unix.CAP_SETFCAP
	}
	for capability := uintptr(0); ; capability++ {
		if kept>>capability&1 == 1 {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) && capability > unix.CAP_SETFCAP {
			break // past the kernel's last one
		}
		if err != nil {
			return err
		}
	}
	sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return err
	}
	return unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
}

// A refusal fails a system call, or only those calls whose argument arg has the given value.
type refusal struct {
	call       uint32
	arg, value uint32
	errno      unix.Errno
}

const anyArguments = ^uint32(0)

// ENOSYS makes programs fall back as on a kernel without the feature.
var refusals = []refusal{
	// Typing into the terminal.
	{unix.SYS_IOCTL, 1, unix.TIOCSTI, unix.EPERM},
	{unix.SYS_IOCTL, 1, unix.TIOCLINUX, unix.EPERM},
	// VM sockets pass by the network namespace, and io_uring makes sockets without socket(2).
	{unix.SYS_SOCKET, 0, unix.AF_VSOCK, unix.EAFNOSUPPORT},
	{unix.SYS_IO_URING_SETUP, anyArguments, 0, unix.ENOSYS},
	{unix.SYS_IO_URING_ENTER, anyArguments, 0, unix.ENOSYS},
	{unix.SYS_IO_URING_REGISTER, anyArguments, 0, unix.ENOSYS},
	// The session's keyring is inherited, and holds the host's secrets.
	{unix.SYS_KEYCTL, anyArguments, 0, unix.ENOSYS},
	{unix.SYS_ADD_KEY, anyArguments, 0, unix.ENOSYS},
	{unix.SYS_REQUEST_KEY, anyArguments, 0, unix.ENOSYS},
}

var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// Offsets in struct seccomp_data, and the bit that marks a call of the x32 ABI.
const (
	callOffset, archOffset, argsOffset = 0, 4, 16
	x32Bit                             = 0x40000000
)

func filterProgram(arch uint32) []bpf.Instruction {
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }
	fail := func(errno unix.Errno) bpf.Instruction {
		return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
	}
	// Another ABI numbers its calls differently, so none of them may pass.
	program := []bpf.Instruction{
		load(archOffset),
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: arch, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		load(callOffset),
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1},
		fail(unix.ENOSYS),
	}
	for _, r := range refusals {
		var test []bpf.Instruction
		if r.arg != anyArguments {
			// The kernel ignores the high half of these arguments, so we must too.
			test = []bpf.Instruction{load(argsOffset + 8*r.arg), bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.value, SkipFalse: 1}}
		}
		program = append(program, load(callOffset), bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: uint8(len(test) + 1)})
		program = append(append(program, test...), fail(r.errno))
	}
	return append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW})
}

// filterSyscalls applies to the calling thread and its children.
func filterSyscalls() error {
	arch, ok := auditArch[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("there is none for %s, only for amd64 and arm64", runtime.GOARCH)
	}
	raw, err := bpf.Assemble(filterProgram(arch))
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, r := range raw {
		filter[i] = unix.SockFilter{Code: r.Op, Jt: r.Jt, Jf: r.Jf, K: r.K}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
