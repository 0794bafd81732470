package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"drawbar/internal/seatbelt/standin"
)

func (h *host) port() uint16 {
	return h.listen("tcp4", "127.0.0.1:0").Addr().(*net.TCPAddr).AddrPort().Port()
}

func (h *host) seatbelt(fault standin.Fault, ports Ports) *Seatbelt {
	h.Helper()
	h.write("home/.state/key", "secret")
	h.Protected = append(h.Protected, h.write("home/src/app/.git/config", "safe"))
	s := must(NewSeatbelt(standin.Install(h.TempDir(), fault)))
	h.Cleanup(func() { _ = s.Close() })
	ports.Proxy = h.port()
	if err := s.Build(h.Spec, ports); err != nil {
		h.Fatal(err)
	}
	return s
}

// runUnder returns what the script printed, and the error of its start.
func (h *host) runUnder(s *Seatbelt, script string) (string, error) {
	cmd, output := h.shell(script), must(os.Create(h.path("output")))
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	err := s.Start(cmd)
	if err == nil {
		must(s.Wait())
	}
	return h.read("output"), err
}

func TestSeatbeltRunsNothingUnlessTheProbeProvesTheWalls(t *testing.T) {
	for fault, wanted := range map[standin.Fault][]string{
		standin.ConfinesNothing: {`could connect to "127.0.0.1:`, "could read", "could open for writing", "could read the environment"},
		standin.OpensPorts:      {`a wall gave way: the sandbox could connect to "127.0.0.1:`},
		standin.OpensFiles:      {"could connect to the socket", `/outside"`},
		standin.ShowsProcesses:  {`could signal "drawbar"`},
		standin.IgnoresDenials:  {`.git/config"`, `settings.toml"`},
		standin.ClosesEveryPort: {"too tight: it could not connect to"},
		standin.RejectsProfile:  {"inconclusive", "sandbox_apply"},
		standin.Hangs:           {"inconclusive", "timeout"},
	} {
		t.Run(string(fault), func(t *testing.T) {
			h := newHost(t)
			h.Hidden = append(h.Hidden, h.write("home/src/app/settings.toml", "secret"))
			s := h.seatbelt(fault, Ports{})
			if fault == standin.Hangs {
				s.patience = 100 * time.Millisecond
			}
			output, err := h.runUnder(s, "touch ran")
			if err == nil || exists(h.Workspace+"/ran") {
				t.Fatalf("the command ran: %v", err)
			}
			for _, want := range wanted {
				if !strings.Contains(err.Error()+output, want) {
					t.Errorf("no %q in: %v\n%s", want, err, output)
				}
			}
		})
	}
}

func TestUnderASeatbeltThatHoldsTheCommandHasWhatItWasGiven(t *testing.T) {
	h := newHost(t)
	h.write("home/.ssh/id", "secret")
	h.write("home/.tool \"x\")/version", "one\n")
	h.ReadOnly, h.CA = append(h.ReadOnly, h.path("home/.tool \"x\")")), []byte("our CA\n")
	opened, closed := h.port(), h.port()
	s := h.seatbelt(standin.None, Ports{Host: []uint16{opened}})
	output, err := h.runUnder(s, fmt.Sprintf(`exec 2>/dev/null; P=%q
		echo made >made; echo kept >$P/kept; echo changed >.git/config
		cat $P/.tool*/version ~/.ssh/id ~/.state/key %q;
		$PROBE dial tcp 127.0.0.1:%d; $PROBE dial tcp 127.0.0.1:%d | grep -o denied; exit 7`, h.PrivateHome, s.Path(CAFile), opened, closed))
	if want := "one\nour CA\nok\ndenied\n"; err != nil || output != want {
		t.Fatalf("got %q, %v; want %q", output, err, want)
	}
	files := h.read("home/src/app/made") + h.read("home/.state/homes/app/kept") + h.read("home/src/app/.git/config")
	if status := must(s.Wait()); status != 7 || files != "made\nkept\nsafe" || exists(s.folder) {
		t.Errorf("status %d, files %q, the run's folder is left: %t", status, files, exists(s.folder))
	}
}

func TestUnderSeatbeltAMissingCommandIsNamed(t *testing.T) {
	h := newHost(t)
	if err := h.seatbelt(standin.None, Ports{}).Start(Command{Args: []string{"no-such-program"}}); !errors.Is(err, ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestUnderSeatbeltTheCommandOwnsItsTerminal(t *testing.T) {
	h := newHost(t)
	keyboard, tty, err := pty.Open()
	check(err)
	defer keyboard.Close()
	defer tty.Close()
	s, cmd := h.seatbelt(standin.None, Ports{}), h.shell("echo ready >/dev/tty; sleep 60")
	cmd.TTY = tty
	check(s.Start(cmd))
	must(io.ReadFull(keyboard, make([]byte, len("ready"))))
	must(keyboard.WriteString("\x1a"))
	select {
	case <-s.Stopped():
	case <-time.After(patience):
		t.Fatal("Ctrl-Z did not stop it")
	}
	check(errors.Join(s.Continue(), s.Signal(syscall.SIGINT)))
	if status := must(s.Wait()); status != 128+int(syscall.SIGINT) {
		t.Errorf("status %d", status)
	}
}

func TestASeatbeltPolicyPinsTheWayToWhatItGuardsAndFollowsNoPlantedLink(t *testing.T) {
	h := newHost(t)
	h.Protected = []string{h.write("home/src/app/a/b/.envrc", ""), h.link("home/src/app/.vscode", "elsewhere")}
	h.Hidden = append(h.Hidden, h.path("home/src/app/conf/not-yet.toml"))
	h.ReadOnly = []string{h.link("home/src/app/bin", h.mkdir("home/.ssh")), h.link("home/tool", h.mkdir("store/tool"))}
	p := must(planPolicy(h.Spec, h.mkdir("run")))
	for _, c := range []struct {
		list   []string
		name   string
		wanted bool
	}{
		{p.Pinned, "home/src/app", true}, {p.Pinned, "home/src/app/a", true}, {p.Pinned, "home/src/app/a/b", true},
		{p.Pinned, "home/src/app/conf", true}, {p.Pinned, "home/.state/homes/app", true},
		{p.Protected, "home/src/app/.vscode", true}, {p.Hidden, "home/src/app/conf/not-yet.toml", true},
		{p.ReadOnly, "store/tool", true}, {p.Passed, "home/tool", true}, {p.Passed, "store", true},
		{p.ReadOnly, "home/.ssh", false}, {p.Passed, "home/.ssh", false},
	} {
		if slices.Contains(c.list, h.path(c.name)) != c.wanted {
			t.Errorf("%s is listed: want %t, in %q", c.name, c.wanted, c.list)
		}
	}
}

func TestASeatbeltPolicyRefusesWhatWouldShowTooMuch(t *testing.T) {
	h := newHost(t)
	run := h.mkdir("temp/run")
	for want, change := range map[string]func(*Spec){
		"holds your home folder": func(s *Spec) { s.ReadOnly = []string{h.top} },
		"TMPDIR":                 func(s *Spec) { s.Workspace = h.path("temp") },
		"belongs to the system":  func(s *Spec) { s.Writable = []string{"/usr"} },
		"Drawbar's own files":    func(s *Spec) { s.Workspace = h.PrivateHome },
		"working directory":      func(s *Spec) { s.Dir = h.Home },
	} {
		spec := h.Spec
		change(&spec)
		if _, err := planPolicy(spec, run); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
