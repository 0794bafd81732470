package worker

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"drawbar/internal/classifier/wire"
)

const roleVariable = "DRAWBAR_TEST_ROLE"

func TestMain(m *testing.M) {
	if os.Getenv(roleVariable) == "worker" {
		os.Args = os.Args[:1]
		Main()
	}
	os.Exit(m.Run())
}

func self(t *testing.T, role string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func TestASetupThatFailsIsAnsweredWithItsCause(t *testing.T) {
	for want, setup := range map[string]wire.Setup{
		"hint: install both from the same release": {Version: wire.Version + 1},
		"load ONNX Runtime":                        {Version: wire.Version, Runtime: filepath.Join(t.TempDir(), "missing.so")},
	} {
		cmd := self(t, "worker")
		requests, _ := cmd.StdinPipe()
		if err := wire.Write(requests, setup); err != nil {
			t.Fatal(err)
		}
		output, status := cmd.Output()
		var reply wire.Reply
		if err := wire.Read(bytes.NewReader(output), &reply); err != nil || status == nil || !strings.Contains(reply.Error, want) {
			t.Errorf("got %+v, %v and the status %v, want %q", reply, err, status, want)
		}
	}
}

func TestTheWorkerEndsWithItsParentEvenWhenStuck(t *testing.T) {
	stuck := filepath.Join(t.TempDir(), "library.so")
	if err := syscall.Mkfifo(stuck, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := self(t, "worker")
	requests, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if err := wire.Write(requests, wire.Setup{Version: wire.Version, Runtime: stuck}); err != nil {
		t.Fatal(err)
	}
	// This returns once the loader has the pipe open, and is waiting to read from it.
	library, err := os.OpenFile(stuck, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer library.Close()
	requests.Close()
	if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
		t.Errorf("got %v, want it to kill itself", err)
	}
}
