package git

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// Serves reports whether the service of that name holds repositories.
func Serves(service string) bool {
	return slices.Contains([]string{"github", "gitlab", "bitbucket", "git"}, service)
}

// ReplyLabels says what such a service's reply to r holds. Login is [flow.Private] if r is logged in, or else none.
func ReplyLabels(r *flow.Request, login flow.Labels) flow.Labels {
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/info/refs") || strings.HasSuffix(path, "/git-receive-pack") || strings.Contains(path, "/info/lfs/") ||
		r.Method == http.MethodPut && strings.Contains(path, "/gitlab-lfs/objects/"):
		return 0 // the steps of a push
	case strings.HasSuffix(path, "/git-upload-pack"):
		return cmp.Or(login, flow.Untrusted) // what needs a log-in is taken for the user's own
	}
	return login | flow.Untrusted
}
