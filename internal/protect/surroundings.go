package protect

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/plain"
)

// otherWorktrees returns the .git files of the worktrees that the sandbox does not show.
// An earlier run could have named any file, so each must point back to its entry.
func (s *survey) otherWorktrees(common string) (pointers []string) {
	worktrees := filepath.Join(common, "worktrees")
	for _, entry := range readFolder(worktrees, s.limits.mounts).entries {
		gitDir := filepath.Join(worktrees, entry.Name())
		dotGit := filepath.Clean(pointer(filepath.Join(gitDir, "gitdir"), ""))
		if filepath.Base(dotGit) == ".git" && !s.writable(dotGit) && !isDir(dotGit) && gitDirOf(dotGit) == gitDir {
			pointers = append(pointers, dotGit)
		}
	}
	return pointers
}

// exposedLogins warns of a credential that git keeps in the project, as after cloning with a token in the URL.
func (s *survey) exposedLogins(config string) []string {
	for key, values := range s.records[config].settings {
		if strings.HasSuffix(key, "url") && slices.ContainsFunc(values, holdsLogin) ||
			strings.HasSuffix(key, ".extraheader") && strings.Contains(strings.ToLower(strings.Join(values, "")), "authorization:") {
			return []string{plain.Quote(config) + " holds a credential, which the agent can read\n" +
				"hint: take it out of the remote's URL or header, and name it in GH_TOKEN or a [[credential]]"}
		}
	}
	return nil
}

func holdsLogin(text string) bool {
	const shortestToken = 32 // given as the user name
	remote, err := url.Parse(text)
	if err != nil {
		return false
	}
	password, _ := remote.User.Password()
	return password != "" || len(remote.User.Username()) >= shortestToken
}
