package notify

import (
	"bufio"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"
)

// startBus starts a real bus, at which only the test listens.
func startBus(t *testing.T) (runtimeDir string, conn *dbus.Conn) {
	runtimeDir = t.TempDir()
	config := filepath.Join("testdata", "bus.conf")
	daemon := exec.CommandContext(t.Context(), "dbus-daemon", "--config-file="+config, "--print-address", "--address=unix:path="+runtimeDir+"/bus")
	daemon.Env = []string{}
	printed, _ := daemon.StdoutPipe()
	if err := daemon.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = daemon.Wait() })
	address, err := bufio.NewReader(printed).ReadString('\n')
	if err == nil {
		conn, err = dbus.Connect(strings.TrimSpace(address))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return runtimeDir, conn
}

func desktopIn(runtimeDir string) Desktop {
	return Find(func(name string) string { return map[string]string{"XDG_RUNTIME_DIR": runtimeDir}[name] })
}

type server struct {
	shown  chan string
	closed chan uint32
}

func (s server) Notify(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	s.shown <- title + "|" + body
	return 7, nil
}

func (s server) CloseNotification(id uint32) *dbus.Error {
	s.closed <- id
	return nil
}

func TestANotificationHasNoMarkupAndIsWithdrawn(t *testing.T) {
	dir, conn := startBus(t)
	s := server{make(chan string, 1), make(chan uint32, 1)}
	if err := conn.Export(s, "/org/freedesktop/Notifications", service); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.RequestName(service, 0); err != nil {
		t.Fatal(err)
	}
	ctx, withdraw := context.WithCancel(t.Context())
	defer withdraw()
	ended := make(chan error, 1)
	go func() { ended <- desktopIn(dir).Show(ctx, "Held", "<a href='https://x.example'>&lt;\u202e\n") }()
	select {
	case err := <-ended:
		t.Fatalf("it ended with %v", err)
	case got := <-s.shown:
		if want := `Held|‹a href='https[:]//x.example'›＆lt;‹U+202E›\n`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	withdraw()
	if err := <-ended; err != nil || <-s.closed != 7 {
		t.Errorf("it was not withdrawn: %v", err)
	}
}

func TestWithNoDesktopTheErrorSaysWhy(t *testing.T) {
	serverless, _ := startBus(t)
	for dir, want := range map[string]string{"": "no desktop session", t.TempDir(): "connect to the desktop session", serverless: service} {
		if err := desktopIn(dir).Show(t.Context(), "a", "b"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAppleScriptGetsTheTextAsArguments(t *testing.T) {
	args := appleScript(t.Context(), "-e", `" & beep`).Args
	if want := []string{"--", "-e", `" & beep`}; !slices.Equal(args[len(args)-3:], want) || strings.Count(strings.Join(args, " "), "beep") != 1 {
		t.Errorf("got %q", args)
	}
}
