//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A watch holds a user's real secrets, and the processes whose output must not show them.
type watch struct {
	mu        sync.Mutex
	secrets   []string
	processes []*process
}

var runsDrawbar = regexp.MustCompile(`(^|[\s(;])drawbar\s`)

func (w *watch) follow(p *process) {
	if runsDrawbar.MatchString(strings.Join(p.command.Args, " ")) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.processes = append(w.processes, p)
	}
}

// secret returns value, which is a real secret. The test fails at its end if that is in the
// sandbox's files or environment, in Drawbar's state, or in the output of a command that ran
// Drawbar. A server's handler may call it.
func (u *user) secret(value string) string {
	u.watch.mu.Lock()
	defer u.watch.mu.Unlock()
	u.watch.secrets = append(u.watch.secrets, value)
	return value
}

func (u *user) searchForSecrets() {
	for _, leak := range u.leaks() {
		u.Error("a real secret is in " + leak)
	}
}

// leaks names the places that hold a secret.
func (u *user) leaks() (places []string) {
	u.watch.mu.Lock()
	secrets, processes := slices.Clone(u.watch.secrets), slices.Clone(u.watch.processes)
	u.watch.mu.Unlock()
	if len(secrets) == 0 {
		return nil
	}
	search := func(place string, content []byte) {
		for _, secret := range secrets {
			if slices.ContainsFunc(spellings(secret), func(form string) bool { return bytes.Contains(content, []byte(form)) }) {
				places = append(places, fmt.Sprintf("%s: %s", place, secret))
			}
		}
	}
	for _, p := range processes {
		search(fmt.Sprintf("the output of %q", p.command.Args), []byte(p.output.String()))
	}
	search("the sandbox's environment or /run/drawbar", u.freshSandbox())
	for _, folder := range []string{u.project, u.stateDir()} { // the sandbox's HOME is in the second
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			search(path, content)
			return err
		})
		if err != nil {
			u.Errorf("search for secrets: %v", err)
		}
	}
	return places
}

// freshSandbox returns what a run is given that does not outlast it.
func (u *user) freshSandbox() []byte {
	ctx, cancel := context.WithTimeout(context.Background(), patience) // the test's own has ended
	defer cancel()
	command := exec.CommandContext(ctx, "drawbar", "run", "--", "sh", "-ec", "env; find /run/drawbar -type f -exec cat {} +")
	command.Dir, command.Env = u.project, u.env
	output, err := command.CombinedOutput()
	if err != nil {
		u.Errorf("search a sandbox for secrets: %v\n%s", err, output)
	}
	return output
}

func (u *user) stateDir() string {
	for _, variable := range slices.Backward(u.env) {
		if dir, ok := strings.CutPrefix(variable, "DRAWBAR_HOME="); ok {
			return dir
		}
	}
	return u.path("~/.local/state/drawbar")
}

// spellings returns secret, and what it becomes at each of the three places in a text in base64.
func spellings(secret string) []string {
	forms := []string{secret}
	for skip := range 3 {
		whole := []byte(secret[skip:][:(len(secret)-skip)/3*3])
		forms = append(forms, base64.StdEncoding.EncodeToString(whole), base64.URLEncoding.EncodeToString(whole))
	}
	return forms
}

func TestTheSearchForSecretsFindsOneWhereverItIs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	// The settings let this one in, so the search has something to find.
	u.setenv("PASSED=" + u.secret("made-up-REAL-passed-0123456789"))
	u.settings("[sandbox]\nenv = [\"PASSED\"]\n")
	u.inside(`echo "$PASSED"; echo "user:$PASSED" | base64 >encoded; echo "$PASSED" >~/kept`).expect(0)
	u.guarded([]string{"true", u.secret("made-up-REAL-argument-0123456789")}).expect(0)
	leaks := strings.Join(u.leaks(), "\n")
	contains(t, leaks, "the output of", "the sandbox's environment", "shop/encoded: ", "/kept: ")
	if !regexp.MustCompile(`\.db\S*: made-up-REAL-argument`).MatchString(leaks) {
		t.Errorf("the database is not among:\n%s", leaks)
	}
	u.watch.secrets = nil
}
