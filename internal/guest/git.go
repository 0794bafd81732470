package guest

import (
	"bytes"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"drawbar/internal/lazy"
)

const gitIgnore = ".config/git/ignore"

var (
	gitPreference = lazy.Regexp(`^((user|author|committer)\.(name|email|useconfigonly)|init\.defaultbranch|commit\.(verbose|cleanup)|tag\.sort|` +
		`core\.(editor|pager|autocrlf|eol|safecrlf|whitespace|quotepath|abbrev|commentchar)|filter\.lfs\.\w+|` +
		`(advice|alias|apply|blame|branch|checkout|color|column|diff|fetch|grep|help|log|merge|pretty|pull|push|rebase|rerere|stash|status|submodule)\..+)$`)
	// A rewrite that leads to SSH holds no secret, and needs only the keys that Drawbar uses on the host.
	gitSSHRewrite = lazy.Regexp(`^url\.(ssh://([\w.-]+@)?[\w.-]+(:\d+)?(/[\w./~-]*)?|([\w.-]+@)?[\w.-]+:(/?[\w.~-][\w./~-]*)?)\.(push)?insteadof$`)
	gitQuoter     = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
)

// seedGit gives git the user's identity and preferences. Credential helpers,
// headers, other URL rewrites and signing need what only the host has.
func (s *seeder) seedGit() {
	// Git itself follows includes, those that depend on the project too. This command runs nothing from there.
	listing, err := s.host.Run(nil, "git", "-C", s.host.Project, "config", "--list", "--show-scope", "--null")
	if errors.Is(err, exec.ErrNotFound) {
		return
	}
	if !s.check(".gitconfig", err) {
		for _, name := range []string{".gitconfig", gitIgnore} { // a typing error on the host takes nothing away
			if last, ok := s.before.Files[name]; ok {
				s.now.Files[name] = last
			}
		}
		return
	}

	var config bytes.Buffer
	var header string
	ignore := filepath.Join(s.host.Dir("XDG_CONFIG_HOME", ".config"), "git", "ignore")
	fields := strings.Split(string(listing), "\x00")
	for ; len(fields) >= 2; fields = fields[2:] {
		key, value, hasValue := strings.Cut(fields[1], "\n")
		switch {
		case fields[0] != "global":
		case key == "core.excludesfile":
			if ignore = value; strings.HasPrefix(value, "~/") {
				ignore = s.host.Dir("", value[2:])
			}
		case (gitPreference().MatchString(key) && key != "push.gpgsign" || gitSSHRewrite().MatchString(key)) && withoutSecrets(value) == value:
			section, name := gitSection(key)
			if section != header {
				header = section
				fmt.Fprintln(&config, header)
			}
			if !hasValue {
				value = "true"
			}
			fmt.Fprintf(&config, "\t%s = \"%s\"\n", name, gitQuoter.Replace(value))
		}
	}
	s.seedText(".gitconfig", config.Bytes())
	if filepath.IsAbs(ignore) {
		patterns, err := s.readHost(ignore)
		s.check(ignore, err)
		s.seedText(gitIgnore, patterns)
	}
}

// gitSection splits "section.subsection.name" into a section's header and the name.
func gitSection(key string) (header, name string) {
	dot := strings.LastIndexByte(key, '.')
	if section, subsection, ok := strings.Cut(key[:dot], "."); ok {
		return fmt.Sprintf(`[%s "%s"]`, section, gitQuoter.Replace(subsection)), key[dot+1:]
	}
	return "[" + key[:dot] + "]", key[dot+1:]
}
