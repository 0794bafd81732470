package config

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

var newHost = flow.HostPattern{Host: "new.example", Port: 443}

func save(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o640); err != nil {
		t.Fatal(err)
	}
}

func TestSavingAHostOnlyAddsToTheFile(t *testing.T) {
	home := t.TempDir()
	// What is between the braces «» is what must be added.
	for _, want := range []string{
		"«[network]\nallow = [NEW]\n»",
		"# mine\n[detect]\ntool_results = true # why«\n\n[network]\nallow = [NEW]\n»",
		"[network] # hosts\n«allow = [NEW]\n»other_hosts = 'block'\n",
		"[network]\r\n«allow = [NEW]\r\n»other_hosts = 'block'\r\n",
		"[network]\nallow = [«NEW»]\n",
		"# allow = [\"old\"]\n[network]\n\"allow\"=[«NEW, »'a.example'] # [x]\n",
		"[network]\nallow = [ # docs\n  «NEW,\n  »\"a.example\", # for a\n]\n",
		"# top\n«network.allow = [NEW]\n»network.other_hosts = 'block'\n",
		"network = {« allow = [NEW],» other_hosts = 'block' }\n",
		"[network.connect_to]\n'a.example' = '127.0.0.1:1'\n«\n[network]\nallow = [NEW]\n»",
		"[network]\nallow = ['a.example']\n[workspace.'~'.network]\nallow = [«NEW, »'b.example']\n",
		"[network]\nallow = [NEW]\n«»",
	} {
		want = strings.ReplaceAll(want, "NEW", `"new.example:443"`)
		head, rest, _ := strings.Cut(want, "«")
		added, tail, _ := strings.Cut(rest, "»")
		path := filepath.Join(t.TempDir(), "config.toml")
		save(t, path, head+tail)
		err := AllowHost(Source{File: path, Home: home, Workspace: home}, newHost)
		if got, _ := os.ReadFile(path); string(got) != head+added+tail {
			t.Errorf("got %q, %v\nwant %q", got, err, head+added+tail)
		}
	}
}

func TestSavingKeepsALinkAndItsTargetsModeAndLosesNoConcurrentHost(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "dotfile"), filepath.Join(t.TempDir(), "config.toml")
	save(t, target, "")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	before, _ := os.Stat(target)
	var runs sync.WaitGroup
	for i := range 8 {
		runs.Go(func() {
			if err := AllowHost(Source{File: link}, flow.HostPattern{Host: fmt.Sprintf("h%d.example", i)}); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	settings, err := Load(Source{File: target})
	if after, _ := os.Stat(target); err != nil || len(settings.Rules.Allow) != 8 || after.Mode() != before.Mode() {
		t.Errorf("got %+v, %v with mode %v", settings, err, after.Mode())
	}
}

func TestSavingMakesAMissingFileAndLeavesABrokenOneAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "drawbar", "config.toml")
	if err := AllowHost(Source{File: path}, newHost); err != nil {
		t.Fatal(err)
	}
	save(t, path, "[network\n")
	err := AllowHost(Source{File: path}, newHost)
	if got, _ := os.ReadFile(path); err == nil || string(got) != "[network\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAWatchReportsEachFinishedEditOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "config.toml")
	save(t, path, "guardrails.default = 'read-only'\n")
	watch := NewWatch(Source{File: path})
	for _, step := range []struct {
		edit  func()
		looks int
		want  string
	}{
		{func() {}, 3, ""},
		{func() { save(t, path, "") }, 1, ""},
		{func() { save(t, path, "guardrails.default = 'off'\n") }, 4, string(policy.ModeOff)},
		{func() { save(t, path, "guardrails.default = 'of'\n") }, 4, "broken"},
		{func() { _ = os.Remove(path) }, 4, "broken"},
	} {
		step.edit()
		if got := strings.Join(reportsOf(t, watch, step.looks), ","); got != step.want {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
}

func reportsOf(t *testing.T, watch *Watch, times int) (reports []string) {
	ctx, stop := context.WithCancel(t.Context())
	ticks := make(chan time.Time)
	go func() {
		for range times {
			ticks <- time.Time{}
		}
		stop()
	}()
	watch.Run(ctx, ticks, func(settings *Settings, err error) {
		if err != nil {
			reports = append(reports, "broken")
			return
		}
		reports = append(reports, string(settings.Rules.ServiceMode("git")))
	})
	return reports
}
