package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/classifier"
	"drawbar/internal/discover"
	"drawbar/internal/flow"
	"drawbar/internal/guest"
	"drawbar/internal/plain"
	"drawbar/internal/protect"
	"drawbar/internal/sandbox"
	"drawbar/internal/trace"
)

// Where the sandbox finds the files that we make for it.
const (
	insideFiles      = "/run/drawbar/"
	insideTrustStore = insideFiles + "truststore.p12"
)

// furnish returns what the sandbox holds, and the command's environment but for the proxy.
func (a *app) furnish(f *firewall, j job, plan *protect.Plan, at site) (sandbox.Spec, []string, error) {
	home, workspace, extra := f.host.Home, j.workspace, f.settings.Sandbox
	private := privateHome(f.dirs.State, cmp.Or(j.home, workspace))
	if err := os.MkdirAll(private, 0o700); err != nil {
		return sandbox.Spec{}, nil, fmt.Errorf("make the workspace's HOME: %w", err)
	}
	// If it were missing from a folder that the agent can write, the agent could supply it.
	if err := os.MkdirAll(f.dirs.Config, 0o700); err != nil && f.host.InProject(f.dirs.Config) {
		return sandbox.Spec{}, nil, fmt.Errorf("make the settings folder: %w", err)
	}
	toolchains := make(chan []string, 1)
	go func() { toolchains <- guest.Toolchains(f.host, j.args[0]) }() // while git is asked for the user's settings
	supply := f.supplyFor(at.proxyURL)
	seed, err := guest.SeedHome(f.host, private, supply)
	if err != nil {
		return sandbox.Spec{}, nil, err
	}
	for _, problem := range slices.Concat(plan.Notes, seed.Problems) {
		a.say("drawbar: ", problem)
	}
	trustStore, err := f.authority.JavaTrustStore()
	if err != nil {
		return sandbox.Spec{}, nil, fmt.Errorf("make a trust store for Java: %w", err)
	}

	spec := sandbox.Spec{
		Workspace: workspace, Dir: j.dir, Home: home, PrivateHome: private,
		ReadOnly:  slices.Concat(<-toolchains, seed.ReadOnly, plan.ReadOnly, extra.ReadOnly, j.readOnly),
		Writable:  slices.Concat(plan.Writable, extra.Writable),
		Protected: slices.Clone(plan.Protected),
		Pinned:    plan.Pinned,
		Hidden:    append(guest.LoginFiles(f.host), f.dirs.State, f.dirs.Config),
		Files:     map[string][]byte{insideTrustStore: trustStore},
		CA:        f.authority.PEM(),
	}
	if f.settings.File != "" {
		spec.Hidden = append(spec.Hidden, f.settings.File)
	}
	// Whoever can replace this program owns the next run.
	if self, err := os.Executable(); err == nil && strings.HasPrefix(self, workspace+"/") {
		spec.Protected = append(spec.Protected, self)
		if worker, err := classifier.FindWorker(); err == nil {
			spec.Protected = append(spec.Protected, worker)
		}
	}

	if at.homeMoves {
		home = private
	}
	env := slices.Concat(
		guest.Environ(append(slices.Clip(a.env), "HOME="+home), extra.Env),
		[]string{"HOME=" + home, "PWD=" + j.dir, "DRAWBAR_RUN_ID=" + f.recorder.runID},
		supply.Env,
	)
	for _, file := range supply.Files {
		spec.Files[insideFiles+file.Name] = file.Content
		env = append(env, file.Variable+"="+at.path(insideFiles+file.Name))
	}
	env = f.bridgeSSH(&spec, env)
	return spec, env, nil
}

// settingsOutOfReach reports whether the agent has no way to the settings file. Hiding it
// inside a writable folder keeps it unread, but a determined program could still replace it.
func settingsOutOfReach(f *firewall, spec sandbox.Spec) bool {
	file, err := filepath.Abs(f.source.File)
	reachable := func(folder string) bool { return discover.Host{Project: folder}.InProject(file) }
	if err != nil || reachable(spec.Workspace) || slices.ContainsFunc(spec.Writable, reachable) {
		f.recorder.Record(0, trace.Notice{
			Topic: "settings", Message: f.source.File + " is in a folder that the agent can write, so edits apply only from the next run",
		})
		return false
	}
	return true
}

// privateHome returns the lasting HOME of a workspace, named so that a person can find it.
func privateHome(stateDir, workspace string) string {
	name := plain.Clip(filepath.Base(workspace), 40)
	return filepath.Join(privateHomes(stateDir), name+"-"+flow.DigestOf(workspace).String()[:16])
}

func privateHomes(stateDir string) string { return filepath.Join(stateDir, "homes") }

// lastWins drops each variable that a later entry sets again. Programs disagree on which one counts.
func lastWins(env []string) []string {
	seen := map[string]bool{}
	var kept []string
	for _, entry := range slices.Backward(env) {
		if name, _, _ := strings.Cut(entry, "="); !seen[name] {
			seen[name] = true
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
