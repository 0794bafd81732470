package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"drawbar/internal/seatbelt/standin"
)

// launcherVariable has the tests' own drawbar choose Seatbelt. The real one has no such switch.
const launcherVariable = "TEST_SEATBELT_LAUNCHER"

func init() {
	standin.Init()
	if launcher := os.Getenv(launcherVariable); launcher != "" {
		openWalls = func() (walls, error) { return openSeatbelt(launcher) }
	}
}

func asOnMacOS(t *testing.T, fault standin.Fault, settings string, args ...string) (output string, status int) {
	t.Helper()
	home := t.TempDir()
	project, file := filepath.Join(home, "project"), filepath.Join(home, "settings.toml")
	if err := errors.Join(os.Mkdir(project, 0o700), os.WriteFile(file, []byte(settings), 0o600)); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "drawbar", append([]string{"--config", file}, args...)...)
	command.Dir = project
	command.Env = []string{
		"HOME=" + home, "PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1", "GOCOVERDIR=" + home,
		launcherVariable + "=" + standin.Install(t.TempDir(), fault),
	}
	printed, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatal(err)
	}
	return string(printed), command.ProcessState.ExitCode()
}

func TestUnderSeatbeltTheProxyIsTheWayOutAndWantsItsToken(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served\n") }))
	defer server.Close()
	settings := fmt.Sprintf("[network]\nother_hosts = \"block\"\nallow = [%q]\n", server.Listener.Addr())
	output, status := asOnMacOS(t, standin.None, settings, "run", "--", "sh", "-c", `
		curl -s $0; curl -s --noproxy '*' $0; echo direct=$?
		curl -s -o /dev/null -w 'stranger=%{http_code}\n' -x "${HTTP_PROXY#*@}" $0
		curl -s https://blocked.example/; touch ~/a "$TMPDIR/b" && echo "home=${HOME#*/.local/}"`, server.URL)
	for _, want := range []string{"served\ndirect=7\nstranger=407\n", "blocked by Drawbar Guardrails", "home=state/drawbar/homes/project-"} {
		if status != 0 || !strings.Contains(output, want) {
			t.Errorf("status %d, and want %q in:\n%s", status, want, output)
		}
	}
}

func TestUnderSeatbeltRunRefusesWhatItCannotGuard(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	_, busy, _ := strings.Cut(server.Listener.Addr().String(), ":")
	if output, status := asOnMacOS(t, standin.None, "", "run", "--publish", busy, "--", "true"); status != exitNotStarted || !strings.Contains(output, "in use") {
		t.Errorf("publishing another program's port: status %d:\n%s", status, output)
	}
	if output, status := asOnMacOS(t, standin.ConfinesNothing, "", "run", "--", "true"); status != exitNotStarted || !strings.Contains(output, "a wall gave way") {
		t.Errorf("with no walls: status %d:\n%s", status, output)
	}
}

func TestUnderSeatbeltTheDemoAndTheSelfTestPass(t *testing.T) {
	t.Parallel()
	for command, want := range map[string]string{"demo": "the poisoned file was in none", "doctor": "HTTPS reaches the proxy by its variables"} {
		if output, status := asOnMacOS(t, standin.None, "", command); status != 0 || !strings.Contains(output, want) {
			t.Errorf("%s: status %d:\n%s", command, status, output)
		}
	}
}
