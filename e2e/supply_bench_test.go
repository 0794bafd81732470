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
// Drawbar. "ratio" counts the run's start and end, and "ratio-inside" only the install, as an agent
// meets it. Each package has a young version to hide. Empty packages from a registry that answers at once are the worst case.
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
		bare := timeInstall(b, files, trust+script)
		guarded := timeInstall(b, files, script, "drawbar", "run", "--")
		for unit, value := range map[string]float64{
			"s-without": bare.whole, "s-with": guarded.whole, "ratio": guarded.whole / bare.whole,
			"ratio-inside": guarded.inside / bare.inside, "cpu-ratio": guarded.processor / bare.processor,
		} {
			figures[unit] = append(figures[unit], value)
		}
	}
	for unit, values := range figures {
		slices.Sort(values)
		b.ReportMetric(values[len(values)/2], unit)
	}
	b.ReportMetric(0, "ns/op")
}

type installSeconds struct{ whole, inside, processor float64 }

// timeInstall runs script under wrapper, in a new HOME that holds files and where Drawbar has been set up.
func timeInstall(b *testing.B, files map[string]string, script string, wrapper ...string) installSeconds {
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
	args := slices.Concat(wrapper, []string{"sh", "-ec", "began=$(date +%s%N); " + script + "; echo nanoseconds=$(($(date +%s%N) - began))"})
	command := inHome(args...)
	began := time.Now()
	output, err := command.CombinedOutput()
	took := time.Since(began)
	if installed := strings.Count(string(output), "this is part"); err != nil || installed != 200 {
		b.Fatalf("%s installed %d packages, %v:\n%s", args[0], installed, err, output)
	}
	var inside time.Duration
	_, stamp, _ := strings.Cut(string(output), "nanoseconds=")
	if _, err := fmt.Sscan(stamp, &inside); err != nil {
		b.Fatalf("%v:\n%s", err, output)
	}
	return installSeconds{took.Seconds(), inside.Seconds(), (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()}
}
