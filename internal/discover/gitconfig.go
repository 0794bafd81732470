package discover

import (
	"cmp"
	"errors"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"unicode"

	"drawbar/internal/flow"
)

// maxRemotes bounds what a project can add to start-up and to the vault.
const maxRemotes = 32

// gitConfig is what git's settings say about logging in.
type gitConfig struct {
	own     []gitSetting // under credential and http, from the user's and the system's files
	remotes map[flow.Target]*url.URL
}

// readGitConfig takes nothing from the project but the addresses of its remotes.
func (f *Found) readGitConfig(h Host) (config gitConfig) {
	listing, err := h.Run(nil, "git", "-C", cmp.Or(h.Project, "/"), "config", "--list", "--show-scope", "--show-origin", "--null")
	if err != nil {
		if !errors.Is(err, exec.ErrNotFound) {
			f.problem("git's credential helpers are not used: %v", err)
		}
		return gitConfig{}
	}
	config.remotes = map[flow.Target]*url.URL{}
	var files []string
	for entry := range slices.Chunk(strings.Split(string(listing), "\x00"), 3) {
		if len(entry) < 3 {
			break
		}
		key, value, hasValue := strings.Cut(entry[2], "\n")
		section, _, _ := strings.Cut(key, ".")
		file, inFile := strings.CutPrefix(entry[1], "file:")
		switch own := inFile && (entry[0] == "global" || entry[0] == "system"); {
		case section == "remote" && (strings.HasSuffix(key, ".url") || strings.HasSuffix(key, ".pushurl")):
			config.addRemote(value)
		case !own:
		case section == "credential" || section == "http":
			if !hasValue {
				value = "true"
			}
			config.own = append(config.own, gitSetting{key, value})
			fallthrough
		case section == "include" || section == "includeif":
			files = append(files, file)
		}
	}
	if i := slices.IndexFunc(slices.Compact(files), h.InProject); i >= 0 && len(config.own) > 0 {
		f.problem("git's credential helpers are not used: %q is where the agent could change it", files[i])
		return gitConfig{}
	}
	return config
}

func (c *gitConfig) addRemote(address string) {
	u, err := url.Parse(address)
	// These go to a helper, one to a line.
	if err != nil || u.Scheme != "https" || strings.ContainsFunc(u.Path+u.User.Username(), unicode.IsControl) {
		return
	}
	if target, err := flow.TargetOf(u); err == nil && c.remotes[target] == nil && len(c.remotes) < maxRemotes {
		c.remotes[target] = u
	}
}

// scope returns the hosts for which a helper is set, or the zero pattern if it is set for all.
func (s gitSetting) scope() (scope flow.HostPattern, isHelper bool) {
	if s.key == "credential.helper" {
		return scope, true
	}
	address, isHelper := strings.CutSuffix(strings.TrimPrefix(s.key, "credential."), ".helper")
	if !isHelper || !strings.HasPrefix(s.key, "credential.") || strings.HasPrefix(address, "http://") {
		return scope, false
	}
	authority, _, _ := strings.Cut(strings.TrimPrefix(address, "https://"), "/")
	scope, err := flow.ParseHostPattern(authority[strings.LastIndexByte(authority, '@')+1:])
	scope.Port = cmp.Or(scope.Port, 443)
	return scope, err == nil
}

// helpersFor returns the helpers that git may run for target, and whether one is set for that host by name.
func (c *gitConfig) helpersFor(target flow.Target) (helpers []string, byName bool) {
	for _, setting := range c.own {
		if scope, isHelper := setting.scope(); isHelper && setting.value != "" && (scope.Host == "" || scope.Matches(target)) {
			helpers, byName = append(helpers, setting.value), byName || scope.Host != ""
		}
	}
	return helpers, byName
}
