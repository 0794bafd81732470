package gitssh

import (
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

// decisive are the settings that name code to run, or say which server and agent to trust.
var decisive = strings.Fields(`proxycommand knownhostscommand pkcs11provider securitykeyprovider
	userknownhostsfile globalknownhostsfile identityagent`)

var (
	directive = lazy.Regexp(`(?im)^[ \t]*"?(include|match|proxycommand|localcommand)"?[ \t=]+(.*)$`)
	argument  = lazy.Regexp(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
)

// checkSettings refuses what `ssh -G` has printed if the agent could change what it means.
func checkSettings(h host.Host, settings map[string]string) error {
	for _, key := range decisive {
		if err := h.CheckCommand(settings[key]); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

// checkConfig refuses a config that the agent could write, as it can when the project holds the
// user's dotfiles. It is asked before each start of ssh, which runs commands as it reads.
func checkConfig(h host.Host) error {
	homes := []string{h.Dir("", "")}
	if account, err := user.Current(); err == nil && account.HomeDir != homes[0] {
		homes = append(homes, account.HomeDir) // ssh goes by this, not by HOME
	}
	for _, home := range homes {
		walk := configWalk{host: h, home: home}
		if err := walk.include("config"); err != nil {
			return err
		}
	}
	return nil
}

type configWalk struct {
	host host.Host
	home string
	seen []string
}

// include follows ssh_config(5), but takes every Host and Match block to apply.
func (w *configWalk) include(pattern string) error {
	if rest, ok := strings.CutPrefix(pattern, "~/"); ok {
		pattern = filepath.Join(w.home, rest)
	} else if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(w.home, ".ssh", pattern)
	}
	if w.couldBePlanted(pattern) {
		return fmt.Errorf("the agent could change %q", pattern)
	}
	files, _ := filepath.Glob(pattern) // a broken pattern matches nothing for ssh either
	for _, file := range files {
		if slices.Contains(w.seen, file) {
			continue
		}
		w.seen = append(w.seen, file)
		if err := w.read(file); err != nil {
			return err
		}
	}
	return nil
}

// couldBePlanted looks at each folder on the way too, since a file may be made there at any time.
func (w *configWalk) couldBePlanted(pattern string) bool {
	for ; pattern != filepath.Dir(pattern); pattern = filepath.Dir(pattern) {
		matches, _ := filepath.Glob(pattern)
		if slices.ContainsFunc(append(matches, pattern), w.host.InProject) {
			return true
		}
	}
	return false
}

func (w *configWalk) read(file string) error {
	text, _ := os.ReadFile(file) // ssh reports one that it cannot read
	for _, line := range directive().FindAllStringSubmatch(string(text), -1) {
		if !strings.EqualFold(line[1], "include") {
			// A jump host's ssh reads the same files, without our options.
			if err := w.host.CheckCommand(line[2]); err != nil {
				return fmt.Errorf("%s in %s: %w", line[1], file, err)
			}
			continue
		}
		for _, pattern := range argument().FindAllString(line[2], -1) {
			pattern = os.Expand(strings.NewReplacer(`"`, "", "'", "", "%d", w.home).Replace(pattern), w.host.Getenv)
			if err := w.include(pattern); err != nil {
				return err
			}
		}
	}
	return nil
}
