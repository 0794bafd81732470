package sandbox

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"drawbar/internal/seatbelt/standin"
)

// patience is only ever waited out by a test that is failing.
const patience = time.Minute

func TestMain(m *testing.M) {
	standin.Init()
	Init()
	if len(os.Args) > 2 && os.Args[1] == "probe" {
		if err := probes[os.Args[2]](os.Args[3:]); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println("ok")
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// probes do what a shell cannot. Scripts run them as $PROBE NAME ARGS.
var probes = map[string]func(args []string) error{
	"dial": func(args []string) error {
		_, err := net.Dial(args[0], args[1])
		return err
	},
	"listen": func(args []string) error {
		_, err := net.Listen(args[0], args[1])
		return err
	},
	"greet": func(args []string) error {
		listener, err := net.Listen("tcp", args[0])
		if err != nil {
			return err
		}
		fmt.Println("listening")
		conn, err := listener.Accept()
		if err == nil {
			_, err = io.WriteString(conn, "hello")
		}
		return err
	},
	"trace":   func([]string) error { return unix.PtraceSeize(1) },
	"unmount": func(args []string) error { return unix.Unmount(args[0], unix.MNT_DETACH) },
	"type": func([]string) error {
		key := byte('x')
		return call(unix.SYS_IOCTL, 0, 1<<32|unix.TIOCSTI, uintptr(unsafe.Pointer(&key)))
	},
	"vsock":    func([]string) error { return call(unix.SYS_SOCKET, unix.AF_VSOCK, unix.SOCK_STREAM, 0) },
	"io_uring": func([]string) error { return call(unix.SYS_IO_URING_SETUP, 0, 0, 0) },
	"keyring":  func([]string) error { return call(unix.SYS_KEYCTL, unix.KEYCTL_GET_KEYRING_ID, 0, 0) },
	"check":    func([]string) error { return Check() },
	// Runs on the host: the parent of a sandbox, for a test to kill.
	"parent": func(args []string) error {
		s, err := New(Spec{Workspace: args[0], Home: args[1], PrivateHome: args[2]})
		if err == nil {
			err = s.Start(Command{Args: []string{"sh", "-c", "sleep 1000 & echo started; wait"}, Stdout: os.Stdout})
		}
		if err == nil {
			_, err = s.Wait()
		}
		return err
	},
}

//go:uintptrescapes
func call(number, a, b, c uintptr) error {
	if _, _, errno := unix.Syscall(number, a, b, c); errno != 0 {
		return errno
	}
	return nil
}

// A host is a made-up home folder with a project in it.
type host struct {
	*testing.T
	Spec
	top, self string
}

func newHost(t *testing.T) *host {
	t.Parallel()
	// Not t.TempDir: a socket's path must be short.
	top := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "box"))))
	t.Cleanup(func() { _ = os.RemoveAll(top) })
	h := &host{T: t, top: top, self: must(os.Executable())}
	h.Spec = Spec{
		Home:        h.mkdir("home"),
		Workspace:   h.mkdir("home/src/app"),
		PrivateHome: h.mkdir("home/.state/homes/app"),
		Hidden:      []string{h.path("home/.state")},
		ReadOnly:    []string{h.self},
	}
	return h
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

func (h *host) path(name string) string { return filepath.Join(h.top, name) }

func (h *host) mkdir(name string) string {
	check(os.MkdirAll(h.path(name), 0o755))
	return h.path(name)
}

func (h *host) write(name, content string) string {
	h.mkdir(filepath.Dir(name))
	check(os.WriteFile(h.path(name), []byte(content), 0o644))
	return h.path(name)
}

func (h *host) link(name, target string) string {
	h.mkdir(filepath.Dir(name))
	check(os.Symlink(target, h.path(name)))
	return h.path(name)
}

func (h *host) read(name string) string { return string(must(os.ReadFile(h.path(name)))) }

func (h *host) listen(network, addr string) net.Listener {
	listener := must(net.Listen(network, addr))
	h.Cleanup(func() { _ = listener.Close() })
	return listener
}

func (h *host) build() *Sandbox {
	h.Helper()
	s, err := New(h.Spec)
	if err != nil {
		h.Fatal(err)
	}
	h.Cleanup(func() { _ = s.Close() })
	return s
}

func (h *host) shell(script string) Command {
	return Command{
		Args: []string{"sh", "-c", script},
		Env: []string{
			"PATH=" + filepath.Dir(must(exec.LookPath("curl"))) + ":" + defaultPath, "LC_ALL=C", "HOME=" + h.Home,
			"TOP=" + h.top, "PROBE=" + h.self + " probe", "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=/tmp",
		},
	}
}

// A job is a script that is running inside.
type job struct {
	*testing.T
	*Sandbox
	input  io.Writer
	output *bufio.Reader
}

func (h *host) start(s *Sandbox, script string) *job {
	h.Helper()
	cmd := h.shell(script)
	stdin, input, err := os.Pipe()
	check(err)
	output, stdout, err := os.Pipe()
	check(err)
	defer stdin.Close()
	defer stdout.Close()
	h.Cleanup(func() { _, _ = input.Close(), output.Close() })
	check(output.SetDeadline(time.Now().Add(patience)))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout
	if err := s.Start(cmd); err != nil {
		h.Fatal(err)
	}
	return &job{h.T, s, input, bufio.NewReader(output)}
}

func (j *job) send(text string) { must(io.WriteString(j.input, text)) }

// await reads up to the end of text.
func (j *job) await(text string) {
	j.Helper()
	for seen := ""; !strings.HasSuffix(seen, text); {
		c, err := j.output.ReadByte()
		if err != nil {
			j.Fatalf("waiting for %q after %q: %v", text, seen, err)
		}
		seen += string(c)
	}
}

func (j *job) wantStatus(want int) {
	j.Helper()
	if status, err := j.Wait(); status != want || err != nil {
		j.Fatalf("Wait() = %d, %v; want %d", status, err, want)
	}
}

func (j *job) rest() string { return strings.TrimSpace(string(must(io.ReadAll(j.output)))) }

func (h *host) run(script string) string {
	h.Helper()
	return h.start(h.build(), script).rest()
}

func (h *host) want(script, want string) {
	h.Helper()
	if got := h.run(script); got != want {
		h.Errorf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

// wantRefused runs each script in turn and wants it to fail for the given reason.
func (h *host) wantRefused(reason string, scripts ...string) {
	h.Helper()
	for _, script := range scripts {
		if got := h.run(script); !strings.Contains(strings.ToLower(got), reason) {
			h.Errorf("%s\n got: %q\nwant: %s", script, got, reason)
		}
	}
}
