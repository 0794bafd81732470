//go:build e2e

package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"drawbar/internal/fakenet"
)

// The median package among the 100 to 200 dependencies of a real project. That of pip is taken to be npm's.
var typical = map[string]bulk{"npm": {8, 17_000}, "pip": {8, 17_000}, "go": {29, 160_000}, "cargo": {19, 134_000}}

// BenchmarkInstall installs 200 packages over TLS into empty caches, in turn with and without
// Drawbar. Its start and end are counted, but not the set-up of its first run ever. Each package
// has a young version to hide. Empty packages from a registry that answers at once are the worst case.
// The figures are medians; on a busy machine only that of processor time means much.
func BenchmarkInstall(b *testing.B) {
	for _, m := range managers {
		for _, c := range []struct {
			name    string
			sources bulk
			delay   time.Duration
		}{{"typical-20ms", typical[m.name], 20 * time.Millisecond}, {"typical-0ms", typical[m.name], 0}, {"empty-0ms", bulk{}, 0}} {
			var releases, chosen []release
			var names []string
			for i := range 200 {
				name := fmt.Sprintf("part%03d", i)
				r, hidden := old(name), young(name)
				r.sources, hidden.sources = c.sources, c.sources
				releases, chosen, names = append(releases, r, hidden), append(chosen, r), append(names, name)
			}
			b.Run(m.name+"/"+c.name+"/resolving", func(b *testing.B) {
				compareInstalls(b, releases, c.delay, m.adding(names...), func(*shelf) map[string]string { return nil })
			})
			b.Run(m.name+"/"+c.name+"/locked", func(b *testing.B) {
				compareInstalls(b, releases, c.delay, m.install, func(s *shelf) map[string]string { return m.lock(s, chosen) })
			})
		}
	}
}

func compareInstalls(b *testing.B, releases []release, delay time.Duration, script string, project func(*shelf) map[string]string) {
	var s *shelf
	internet := fakenet.New(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(delay)
		s.ServeMux.ServeHTTP(w, r)
	}))
	s = newShelf("https://"+internet.TLSAddr, "https://"+internet.TLSAddr, releases...)
	files := s.toolSettings()
	files["root.pem"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: internet.Root.Raw}))
	files[".config/drawbar/config.toml"] = "[network]\nextra_ca = [\"~/root.pem\"]\n[consent]\ntimeout = \"1s\"\n"
	files["shop/README.md"] = ""
	for name, content := range project(s) {
		files["shop/"+name] = content
	}
	// Node keeps compiled code in the temporary folder, which in a sandbox starts empty.
	const trust = "mkdir ~/tmp; export TMPDIR=~/tmp NODE_EXTRA_CA_CERTS=~/root.pem PIP_CERT=~/root.pem SSL_CERT_FILE=~/root.pem CARGO_HTTP_CAINFO=~/root.pem; "
	figures := map[string][]float64{}
	for b.Loop() {
		bare, bareCPU := timeInstall(b, files, "sh", "-ec", trust+script)
		guarded, guardedCPU := timeInstall(b, files, "drawbar", "run", "--", "sh", "-ec", script)
		for unit, value := range map[string]float64{"s-without": bare, "s-with": guarded, "ratio": guarded / bare, "cpu-ratio": guardedCPU / bareCPU} {
			figures[unit] = append(figures[unit], value)
		}
	}
	for unit, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}

// timeInstall runs a command in a new HOME that holds files, and returns the seconds.
func timeInstall(b *testing.B, files map[string]string, args ...string) (wall, processor float64) {
	home, err := os.MkdirTemp("", "home")
	for name, content := range files {
		if name = filepath.Join(home, name); err == nil {
			_ = os.MkdirAll(filepath.Dir(name), 0o700)
			err = os.WriteFile(name, []byte(content), 0o600)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	defer os.RemoveAll(home)
	inHome := func(args ...string) *exec.Cmd {
		command := exec.CommandContext(b.Context(), args[0], args[1:]...)
		command.Dir, command.Env = filepath.Join(home, "shop"), []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GOFLAGS=-modcacherw"}
		return command
	}
	if output, err := inHome("drawbar", "run", "--", "true").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	command := inHome(args...)
	began := time.Now()
	output, err := command.CombinedOutput()
	took := time.Since(began)
	if installed := strings.Count(string(output), "this is part"); err != nil || installed != 200 {
		b.Fatalf("%s installed %d packages, %v:\n%s", args[0], installed, err, output)
	}
	return took.Seconds(), (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
}
