package pack

import (
	"fmt"
	"strings"
)

// A Commit is a commit object whose id we computed.
type Commit struct {
	ID      ID
	Parents []ID
	data    string
}

// parseCommit takes the parents that git takes: the lines straight after the
// tree. A "parent" line anywhere else is only text.
func parseCommit(format Format, data []byte) (*Commit, error) {
	commit := &Commit{ID: format.commitID(data), data: string(data)}
	_, rest, ok := cutIDLine(format, commit.data, "tree ")
	for ok && strings.HasPrefix(rest, "parent ") {
		var parent ID
		parent, rest, ok = cutIDLine(format, rest, "parent ")
		commit.Parents = append(commit.Parents, parent)
	}
	if !ok {
		return nil, fmt.Errorf("commit %s has a malformed tree or parent line", commit.ID)
	}
	return commit, nil
}

// cutIDLine, like git, refuses a line with nothing after it.
func cutIDLine(format Format, text, key string) (id ID, rest string, ok bool) {
	line, rest, _ := strings.Cut(text, "\n")
	digits, hasKey := strings.CutPrefix(line, key)
	id, ok = ParseID(digits)
	return id, rest, ok && hasKey && id.Format() == format && rest != ""
}

// Subject returns the first line of the message. It is outside text.
func (c *Commit) Subject() string {
	_, message, _ := strings.Cut(c.data, "\n\n")
	subject, _, _ := strings.Cut(strings.TrimLeft(message, "\n"), "\n")
	return subject
}
