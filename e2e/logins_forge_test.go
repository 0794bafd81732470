//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"drawbar/internal/fakenet"
)

// madeUp returns a real secret with a vendor's prefix.
func (u *user) madeUp(prefix, name string) string {
	return u.secret(prefix + "madeUpREAL" + name + "0123456789abcdefghij")
}

// program puts a script on the user's PATH. The sandbox can read it, so it must hold no secret.
func (u *user) program(name, script string) {
	u.write("~/bin/"+name, "#!/bin/sh -e\n"+script+"\n")
	if err := os.Chmod(u.path("~/bin/"+name), 0o700); err != nil {
		u.Fatal(err)
	}
	u.setenv("PATH=" + u.path("~/bin") + ":" + os.Getenv("PATH"))
}

// admits answers each host with its name, but only if the header has the value that goes with it.
func admits(header string, byHost map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if want, known := byHost[r.Host]; !known || r.Header.Get(header) != want {
			http.Error(w, `{"message":"401 Unauthorized"}`, http.StatusUnauthorized)
			return
		}
		// As an error page might, it repeats the credential.
		fmt.Fprintf(w, `{"welcome":"to %s","echo":%q}`, r.Host, r.Header.Get(header))
	}
}

func TestGhIsLoggedInToEachHostByItsFileOrItsKeyring(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	public, company := u.madeUp("gho_", "public"), u.madeUp("gho_", "company")
	u.write("~/.config/gh/hosts.yml", "github.com:\n  user: ada\n  git_protocol: ssh\ngit.corp.example:\n  user: ada\n  oauth_token: "+company+"\n")
	// There is no keyring here, so the real gh answers from another folder.
	u.write("~/keyring/hosts.yml", "github.com:\n  user: ada\n  oauth_token: "+public+"\n")
	u.program("gh", `if [ -d ~/keyring ]; then echo asked >>~/keyring/log; export GH_CONFIG_DIR=~/keyring; fi; exec `+strings.TrimSpace(u.host("command -v gh"))+` "$@"`)
	u.settings(impatient + u.serve(admits("Authorization", map[string]string{"api.github.com": "token " + public, "git.corp.example": "token " + company}),
		"api.github.com", "git.corp.example"))

	u.inside("gh api --hostname git.corp.example user; gh auth token").expect(0, "to git.corp.example", "gho_")
	lacks(t, u.host("ls ~/keyring"), "log")
	u.inside("gh api user; gh api user").expect(0, "to api.github.com")
	if asked := u.read("~/keyring/log"); asked != "asked\n" {
		t.Errorf("the keyring's log is %q", asked)
	}

	port := u.freePort()
	u.start("drawbar", "serve", "--listen", "127.0.0.1:"+port).untilPrinted("listening on")
	contains(t, u.host(`eval "$(drawbar env)"; cat "$GH_CONFIG_DIR/hosts.yml"; PATH=${PATH#*:} gh api user`), "to api.github.com")

	u.host("rm ~/keyring/hosts.yml")
	u.inside("gh api user || gh api --hostname git.corp.example user").
		expect(0, "gh github.com", "gh auth login --hostname github.com", "to git.corp.example")
}

func TestGlabIsLoggedInByAVariableOrItsFile(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	stored, exported := u.madeUp("glpat-", "stored"), u.madeUp("glpat-", "exported")
	u.host("export GLAB_CHECK_UPDATE=false GLAB_SEND_TELEMETRY=false; glab config set token " + stored + " --host gitlab.com")
	u.settings(impatient + u.serve(admits("Private-Token", map[string]string{"gitlab.com": stored, "code.corp.example": exported}), "gitlab.com", "code.corp.example"))
	u.inside("glab api user").expect(0, "to gitlab.com")
	u.setenv("GITLAB_HOST=https://code.corp.example", "GITLAB_TOKEN="+exported)
	u.inside("glab api user").expect(0, "to code.corp.example")
}

func TestGlabOnTheHostRefreshesItsOwnOAuthToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	first, second, fresh := u.madeUp("", "first"), u.madeUp("", "second"), u.madeUp("", "fresh")
	var refreshes atomic.Int32
	internet := fakenet.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/oauth/token" && r.PostFormValue("refresh_token") == first && refreshes.Add(1) == 1 {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"token_type":"Bearer","expires_in":7200}`, fresh, second)
			return
		}
		admits("Authorization", map[string]string{r.Host: "Bearer " + fresh})(w, r)
	}))
	server := internet.TLSAddr // which the host's glab can reach too
	u.write("~/upstream.pem", inPEM("CERTIFICATE", internet.Root.Raw))
	u.settings(impatient + "[network]\nextra_ca = [\"~/upstream.pem\"]\n")
	u.setenv("SSL_CERT_FILE="+u.path("~/upstream.pem"), "GITLAB_HOST="+server)
	u.write("~/.config/glab-cli/config.yml", fmt.Sprintf("hosts:\n  %q:\n    user: ada\n    client_id: app\n    is_oauth2: \"true\"\n    token: %s\n"+
		"    oauth2_refresh_token: %s\n    oauth2_expiry_date: 01 Jan 20 00:00 UTC\n", server, u.madeUp("", "stale"), first))
	for range 2 {
		u.inside("glab api user").expect(0, "to "+server)
	}
	contains(t, u.read("~/.config/glab-cli/config.yml"), second)
}

// gitServerFor serves the project as shop.git to whom admitted accepts.
func (u *user) gitServerFor(admitted func(host, user, password string) bool) http.HandlerFunc {
	u.host("git clone -q --bare . ~/forge/shop.git")
	backend := &cgi.Handler{
		Path: filepath.Join(strings.TrimSpace(u.host("git --exec-path")), "git-http-backend"),
		Env:  []string{"GIT_PROJECT_ROOT=" + u.path("~/forge"), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=dev"},
	}
	return func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); !admitted(r.Host, user, password) {
			w.Header().Set("WWW-Authenticate", `Basic realm="forge"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}
}

func TestCurlAndGitLogInWithNetrc(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	password := u.madeUp("", "password")
	u.write("~/.netrc", "machine code.corp.example login ada password "+password+"\ndefault login ada password "+u.madeUp("", "default")+"\n")
	u.settings(impatient + "[flow]\nrule_of_two = \"off\"\n" + u.serve(u.gitServerFor(func(_, user, given string) bool {
		return user == "ada" && given == password
	}), "code.corp.example") + `allow = ["code.corp.example"]`)
	u.inside("git clone -q https://code.corp.example/shop.git /tmp/clone; curl -fsS --netrc https://code.corp.example/shop.git/HEAD").expect(0, "ref: refs/heads")
	contains(t, u.host("drawbar doctor || true"), "decoy for netrc code.corp.example")
}

func TestGlabFollowsARedirectToAnotherHostWithoutItsToken(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("GITLAB_TOKEN=" + u.madeUp("glpat-", "exported"))
	u.settings(impatient + u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "gitlab.com" {
			http.Redirect(w, r, "https://store.example/artifact", http.StatusFound)
			return
		}
		admits("Private-Token", map[string]string{"store.example": ""})(w, r)
	}), "gitlab.com", "store.example") + `allow = ["store.example"]`)
	u.inside("glab api projects/1/jobs/2/artifacts").expect(0, "to store.example")
}

func TestGitLogsInWithWhatItsHelperHolds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	password, token := u.madeUp("", "password"), u.madeUp("gho_", "token")
	u.write("~/.git-credentials", "https://ada:"+password+"@code.corp.example\n")
	u.write("~/.config/gh/hosts.yml", "github.com: {user: ada, oauth_token: "+token+"}\n")
	u.host(`git config --global credential.helper store
		git remote add origin https://code.corp.example/shop.git
		git config credential.helper '!touch ~/planted; false'`)
	u.settings(impatient + "[guardrails]\ndefault = \"block-destructive\"\n" + u.serve(u.gitServerFor(func(host, user, given string) bool {
		return host == "code.corp.example" && user == "ada" && given == password || host == "github.com" && given == token || host == "gitlab.com" && given == ""
	}), "code.corp.example", "github.com", "gitlab.com", "bitbucket.org") + `allow = ["code.corp.example"]`)

	u.inside(`git commit -q --allow-empty -m second; git push origin main
		git clone -q https://github.com/shop.git /tmp/by-gh
		git clone -q https://gitlab.com/shop.git /tmp/public`).expect(0, "main -> main")
	contains(t, u.host("git -C ~/forge/shop.git log"), "second")
	u.inside("git clone https://bitbucket.org/shop.git /tmp/private").expect(128, "git bitbucket.org", "fetch from bitbucket.org once on the host")
	lacks(t, u.host("ls ~"), "planted")
}
