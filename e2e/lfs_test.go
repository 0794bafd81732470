//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// lfsFiles is more than the eight that git-lfs sends at once.
const lfsFiles = 12

// An lfsStore is the batch, basic transfer and locking APIs, at GitLab's paths.
type lfsStore struct {
	mu      sync.Mutex
	objects map[string][]byte
}

func (s *lfsStore) count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.objects)
}

func (s *lfsStore) route(mux *http.ServeMux) {
	const repo = "/acme/shop.git"
	mux.HandleFunc("POST "+repo+"/info/lfs/locks/verify", says(`{"ours":[],"theirs":[]}`))
	mux.HandleFunc("POST "+repo+"/info/lfs/verify", says("{}"))
	mux.HandleFunc("POST "+repo+"/info/lfs/objects/batch", func(w http.ResponseWriter, r *http.Request) {
		var batch struct {
			Operation string           `json:"operation"`
			Objects   []map[string]any `json:"objects"`
		}
		if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		link := func(path string) any { return map[string]string{"href": "https://gitlab.com" + repo + path} }
		for _, object := range batch.Objects {
			object["actions"] = map[string]any{
				batch.Operation: link(fmt.Sprint("/gitlab-lfs/objects/", object["oid"], "/", object["size"])),
				"verify":        link("/info/lfs/verify"),
			}
		}
		_ = json.NewEncoder(w).Encode(batch) // the client reports a broken answer
	})
	mux.HandleFunc(repo+"/gitlab-lfs/objects/{oid}/{size}", func(w http.ResponseWriter, r *http.Request) {
		content, err := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Method == http.MethodPut && err == nil {
			s.objects[r.PathValue("oid")] = content
			return
		}
		_, _ = w.Write(s.objects[r.PathValue("oid")])
	})
}

// lfsUser has a commit with LFS objects that gitlab.com, a stand-in, has yet to get.
func lfsUser(t *testing.T, settings string) (*user, *lfsStore) {
	u, store, mux := newUser(t), &lfsStore{objects: map[string][]byte{}}, http.NewServeMux()
	u.host(fmt.Sprintf(`
		git clone -q --bare . ~/forge/acme/shop.git; git remote add origin https://gitlab.com/acme/shop.git
		git lfs install; git lfs track '*.bin'
		for i in $(seq %d); do head -c 100000 /dev/urandom > $i.bin; done
		git add .; git commit -qm assets`, lfsFiles))
	store.route(mux)
	mux.Handle("/", &cgi.Handler{
		Path: filepath.Join(strings.TrimSpace(u.host("git --exec-path")), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + u.path("~/forge"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev"},
	})
	u.settings(settings + u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/info/lfs/") {
			w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		}
		mux.ServeHTTP(w, r)
	}), "gitlab.com"))
	return u, store
}

func TestLFSUploadIsRefusedWhenReadOnly(t *testing.T) {
	t.Parallel()
	u, store := lfsUser(t, "[guardrails]\ngitlab = \"read-only\"\n")
	u.inside("git push origin main").expect(1, "upload LFS objects to acme/shop", refusal)
	lacks(t, u.pushed(), "assets")
	if store.count() != 0 {
		t.Errorf("the server has %d objects", store.count())
	}
}

func TestOneGrantCoversAPushWithItsLFSObjectsAndACloneNeedsNone(t *testing.T) {
	t.Parallel()
	u, store := lfsUser(t, "")
	c := u.console("drawbar", "run", "--", "git", "push", "origin", "main")
	c.answer("upload LFS objects to acme/shop", allowRun)
	c.expect(0, "main -> main")
	contains(t, u.pushed(), "assets")
	if store.count() != lfsFiles {
		t.Errorf("the server has %d objects, want %d", store.count(), lfsFiles)
	}
	u.inside("git clone -q https://gitlab.com/acme/shop.git /tmp/clone; cmp 1.bin /tmp/clone/1.bin").expect(0)
}

// The upload cannot show which refs will move, so a yes to it is no yes to the push.
func TestAllowingAnLFSUploadOnceLeavesThePushToBeAsked(t *testing.T) {
	t.Parallel()
	u, store := lfsUser(t, "")
	p := u.start("drawbar", "run", "--", "git", "push", "origin", "main")
	uploads, asked := 0, p.prompt()
	for ; strings.Contains(asked.Questions[0].Operation, "upload LFS objects"); asked = p.prompt() {
		uploads++
		u.host("drawbar approvals allow " + asked.ID)
	}
	if uploads != 1 {
		t.Errorf("the upload took %d prompts", uploads)
	}
	contains(t, asked.Questions[0].Operation, "push 1 commit to main in acme/shop")
	lacks(t, u.pushed(), "assets")
	if store.count() != lfsFiles {
		t.Errorf("the server has %d objects, want %d", store.count(), lfsFiles)
	}
	u.host("drawbar approvals allow " + asked.ID)
	p.expect(0, "main -> main")
	contains(t, u.pushed(), "assets")
}
