//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestLFSLogsInOverSSHAndItsTokenStaysOutside(t *testing.T) {
	t.Parallel()
	for name, api := range map[string]string{
		"at the usual place":   "gitlab.com/acme/shop.git/info/lfs",
		"on a host of its own": "lfs.gitlab.com/acme/shop",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, store, mux := newSSHUser(t, offersVersion2), &lfsStore{objects: map[string][]byte{}}, http.NewServeMux()
			token := "RemoteAuth " + u.madeUp("", "transfer")
			u.trust("gitlab.com")
			u.program("git-lfs-authenticate", fmt.Sprintf(`echo '{"href": "https://%s", "header": {"Authorization": %q}, "expires_in": 600}'`, api, token))
			// The helper's decoy goes into git's settings, from where git-lfs sends it too.
			u.host(`git config --global credential.helper store; git remote add origin git@gitlab.com:acme/shop.git
				git lfs install; git lfs track '*.bin'; head -c 100000 /dev/urandom >1.bin; git add .; git commit -qm assets`)
			store.route(mux)
			handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if below, ok := strings.CutPrefix(r.Host+r.URL.Path, api); ok {
					r.URL.Path = "/acme/shop.git/info/lfs" + below
				}
				if strings.HasSuffix(r.URL.Path, "/batch") && strings.Join(r.Header["Authorization"], ",") != token {
					http.Error(w, "not logged in", http.StatusForbidden)
					return
				}
				w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
				mux.ServeHTTP(w, r)
			})

			u.serveToo(handler, "gitlab.com", "[guardrails]\ngitlab = \"read-only\"\n")
			u.inside("git push origin main").expect(1, "upload LFS objects to acme/shop", refusal)
			if store.count() != 0 {
				t.Errorf("the server has %d objects", store.count())
			}
			u.serveToo(handler, "gitlab.com", impatient+"[guardrails]\ngitlab = \"block-destructive\"\n")
			u.inside(`git push origin main; git clone -q git@gitlab.com:acme/shop.git /tmp/clone; cmp 1.bin /tmp/clone/1.bin
				$GIT_SSH_COMMAND git@gitlab.com git-lfs-authenticate acme/shop.git upload`).expect(0, "main -> main", `"RemoteAuth `)
		})
	}
}
