// Package standin is sandbox-exec(1) for tests on Linux. It enforces a profile's rules for paths
// with bubblewrap, and those for ports with Landlock. It cannot show that macOS reads them alike.
package standin

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Fault is what a stand-in gets wrong.
type Fault string

// The faults.
const (
	None            Fault = "none"
	ConfinesNothing Fault = "nothing"
	OpensPorts      Fault = "ports"
	OpensFiles      Fault = "files"
	ShowsProcesses  Fault = "processes"
	IgnoresDenials  Fault = "denials"
	ClosesEveryPort Fault = "closed"
	RejectsProfile  Fault = "rejects"
	Hangs           Fault = "hangs"
)

const prefix = "stand-in-"

// Install returns the path of a launcher, made in dir. It is the running test, whose TestMain must call [Init].
func Install(dir string, fault Fault) string {
	path := filepath.Join(dir, prefix+string(fault))
	check(os.Symlink(must(os.Executable()), path))
	return path
}

// Init does not return in a stand-in.
func Init() {
	name, ok := strings.CutPrefix(filepath.Base(os.Args[0]), prefix)
	if !ok {
		return
	}
	params, args := map[string]string{}, os.Args[1:]
	for ; args[0] == "-D"; args = args[2:] {
		name, value, _ := strings.Cut(args[1], "=")
		params[name] = value
	}
	profile, command := args[1], args[2:]
	runtime.LockOSThread() // Landlock binds a thread
	switch fault := Fault(name); fault {
	case ConfinesNothing:
	case RejectsProfile:
		fmt.Fprintln(os.Stderr, "sandbox-exec: sandbox_apply: Operation not permitted")
		os.Exit(71)
	case Hangs:
		time.Sleep(time.Hour)
	default:
		if fault != OpensPorts {
			closePorts(profile, fault)
		}
		command = slices.Concat([]string{"/usr/bin/bwrap"}, mounts(profile, params, fault), command)
	}
	check(syscall.Exec(command[0], command, os.Environ()))
}

var (
	pathRule = regexp.MustCompile(`(?m)^\((allow|deny) ([^()]+) \(subpath \(param "(\w+)"\)\)\)$`)
	portRule = regexp.MustCompile(`(?m)^\(allow (network-outbound|network-bind)[^()]*\(\w+ tcp4? "localhost:(\d+)"\)\)$`)
)

func mounts(profile string, params map[string]string, fault Fault) []string {
	var args []string
	if fault == OpensFiles {
		args = []string{"--bind", "/", "/"}
	} else {
		for _, path := range []string{"/bin", "/lib", "/lib64", "/etc"} { // as macOS has its own
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	args = append(args, "--unshare-user", "--dev", "/dev")
	if fault != ShowsProcesses {
		args = append(args, "--unshare-pid", "--proc", "/proc")
	}
	for _, rule := range pathRule.FindAllStringSubmatch(profile, -1) {
		allow, path := rule[1] == "allow", params[rule[3]]
		reading, writing := strings.Contains(rule[2], "file-read*"), strings.Contains(rule[2], "file-write*")
		switch info, err := os.Stat(path); {
		case err != nil, !allow && fault == IgnoresDenials:
		case allow && writing:
			args = append(args, "--bind", path, path)
		case allow || !reading:
			args = append(args, "--ro-bind", path, path)
		case info.IsDir():
			args = append(args, "--tmpfs", path)
		default:
			args = append(args, "--ro-bind", os.DevNull, path)
		}
	}
	return args
}

func closePorts(profile string, fault Fault) {
	const ruleNetPort = 2
	access := map[string]uint64{"network-outbound": unix.LANDLOCK_ACCESS_NET_CONNECT_TCP, "network-bind": unix.LANDLOCK_ACCESS_NET_BIND_TCP}
	handled := [2]uint64{1: unix.LANDLOCK_ACCESS_NET_CONNECT_TCP | unix.LANDLOCK_ACCESS_NET_BIND_TCP}
	ruleset := call(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	for _, rule := range portRule.FindAllStringSubmatch(profile, -1) {
		if port := [2]uint64{access[rule[1]], must(strconv.ParseUint(rule[2], 10, 16))}; fault != ClosesEveryPort {
			call(unix.SYS_LANDLOCK_ADD_RULE, ruleset, ruleNetPort, uintptr(unsafe.Pointer(&port)))
		}
	}
	check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	call(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
}

//go:uintptrescapes
func call(number, a, b, c uintptr) uintptr {
	result, _, errno := unix.Syscall6(number, a, b, c, 0, 0, 0)
	if errno != 0 {
		check(fmt.Errorf("the stand-in needs Landlock for ports, from Linux 6.7: %w", errno))
	}
	return result
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
