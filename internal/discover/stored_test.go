package discover

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"drawbar/internal/flowtest"
	"drawbar/internal/vault"
)

const withTools = "PATH=~/bin:/usr/bin:/bin"

// everyLogin is the HOME of someone who is logged in to everything. Each helper leaves a trace.
func everyLogin() map[string]string {
	return map[string]string{
		".config/gh/hosts.yml": "github.com:\n  user: ada\ngit.corp.example:\n  user: ada\n  oauth_token: hunter2-gh\n",
		".config/glab-cli/config.yml": "hosts:\n  gitlab.com:\n    token:\n  lab.corp.example:\n    token: !!null hunter2-glab\n    api_host: api.corp.example\n" +
			"  ring.corp.example:\n    use_keyring: true\n",
		".config/doctl/config.yaml": "access-token: hunter2-do\nauth-contexts:\n  team: hunter2-team\n",
		".docker/config.json": `{"auths": {"https://images.docker.io/v1/": {"auth": "` + basicPair("ada", "hunter2-hub") + `"},` + "\n" +
			`"https://images.docker.io/v1/refresh-token": {"auth": "` + basicPair("ada", "hunter2-session") + `"}}, "credHelpers": {"images.example": "safe"}}`,
		".gitconfig": "[credential \"https://code.example\"]\nhelper = safe\n",
		".kube/config": `clusters: [{name: c, cluster: {server: "https://kube.example"}}]
contexts: [{name: c, context: {cluster: c, user: cloud}}]
users: [{name: cloud, user: {exec: {command: ../bin/cloud, provideClusterInfo: true, env: [{name: KEY, value: hunter2-kube}]}}}]
`,
		"bin/gh":                     "#!/bin/sh\ntouch ~/ran; echo hunter2-keyring",
		"bin/glab":                   "#!/bin/sh\ntouch ~/ran; echo hunter2-ring",
		"bin/docker-credential-safe": "#!/bin/sh\ntouch ~/ran; echo '{\"Username\": \"ada\", \"Secret\": \"hunter2-images\"}'",
		"bin/git-credential-safe":    "#!/bin/sh\ntouch ~/ran; echo username=ada; echo password=hunter2-git",
		"bin/cloud":                  "#!/bin/sh -e\ntouch ~/ran; echo $KUBERNETES_EXEC_INFO | grep -q kube.example; echo '{\"status\": {\"token\": \"'$KEY'\"}}'",
		"shop/README":                "",
	}
}

func supplied(t *testing.T, f *Found) string {
	t.Helper()
	supply := f.Supply(openVault(t, f), nil, "")
	return fmt.Sprintf("%s %s %s", supply.Env, supply.Files, supply.Home)
}

func TestStoredLoginsGoToTheirOwnHostsAndHelpersWaitUntilThen(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"clean":   func(text string) string { return text },
		"Windows": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", " \r\n") },
	} {
		t.Run(name, func(t *testing.T) {
			files := everyLogin()
			for path, text := range files {
				if strings.HasPrefix(path, ".") {
					files[path] = save(text)
				}
			}
			h := newHost(t, files, withTools)
			f := Find(h, nil)
			checkProblems(t, f)
			if given := supplied(t, f); strings.Contains(given, "hunter2") || strings.Contains(given, "refresh-token") || !strings.Contains(given, "api_host: api.corp.example") {
				t.Errorf("the client gets %s", given)
			}
			if _, err := os.Stat(filepath.Join(h.Home, "ran")); err == nil {
				t.Error("a helper ran before it was needed")
			}
			checkRoutes(t, f,
				route{"gh github.com", "https://api.github.com/", "hunter2-keyring"}, route{"gh github.com", "https://git.corp.example/", ""},
				route{"gh git.corp.example", "https://git.corp.example/", "hunter2-gh"}, route{"gh git.corp.example", "https://github.com/", ""},
				route{"glab lab.corp.example", "https://api.corp.example/", "hunter2-glab"}, route{"glab lab.corp.example", "https://gitlab.com/", ""},
				route{"glab ring.corp.example", "https://ring.corp.example/", "hunter2-ring"},
				route{"doctl default", "https://api.digitalocean.com/", "hunter2-do"}, route{"doctl team", "https://api.digitalocean.com/", "hunter2-team"},
				route{"docker images.docker.io", "https://tokens.docker.io/", "hunter2-hub"}, route{"docker images.docker.io", "https://images.example/", ""},
				route{"docker images.example", "https://images.example/", "hunter2-images"}, route{"docker images.example", "http://images.example/", ""},
				route{"git code.example", "https://code.example/", "hunter2-git"}, route{"git code.example", "https://github.com/", ""},
				route{"kubeconfig cloud", "https://kube.example/", "hunter2-kube"})
		})
	}
}

func TestWhatIsNarrowedAwayLeavesNoDecoyAndStaysGuarded(t *testing.T) {
	f := Find(newHost(t, everyLogin(), withTools, "GH_TOKEN=gh"), []Extra{variable("GH_TOKEN", "mcp.example")})
	guarded := len(f.Endpoints)
	f.Narrow(func(name string) bool { return name == "doctl team" || strings.HasSuffix(name, "]])") })
	given := supplied(t, f)
	if len(f.Credentials) != 1 || len(f.Endpoints) != guarded || !strings.Contains(given, "team: ") || strings.Contains(given, "token") ||
		strings.Contains(given, "Basic") || strings.Contains(given, "user: cloud") {
		t.Errorf("kept %v; the client gets %s", f.Credentials, given)
	}
}

func TestAnExportedTokenKeepsTheStoredOneOut(t *testing.T) {
	files := everyLogin()
	files[".gitconfig"] = "[credential]\nhelper = safe\n"
	f := Find(newHost(t, files, withTools, "GH_TOKEN=narrow", "DIGITALOCEAN_ACCESS_TOKEN=narrow"), nil)
	for name, want := range map[string]bool{"gh github.com": false, "git github.com": false, "doctl default": false, "gh git.corp.example": true, "git gitlab.com": true} {
		if got := f.named(name).Name != ""; got != want {
			t.Errorf("%s: found is %v", name, got)
		}
	}
}

func TestABrokenVariableDoesNotLetTheStoredTokenIn(t *testing.T) {
	f := Find(newHost(t, everyLogin(), withTools), []Extra{{Name: "narrow", Env: "GH_TOKEN", File: "/missing/token"}})
	checkProblems(t, f, "narrow: ")
	checkRoutes(t, f, route{"gh github.com", "https://github.com/", ""})
}

func TestOnlyAFetchByGitGoesOnWithoutAKeyringThatFails(t *testing.T) {
	files := everyLogin()
	files["bin/gh"] = "#!/bin/sh\nexit 1"
	v := openVault(t, Find(newHost(t, files, withTools), nil))
	for path, want := range map[string]bool{
		"/public/info/refs?service=git-upload-pack": true, "/private/info/refs?service=git-upload-pack": false,
		"/public/info/refs?service=git-receive-pack": false, "/public": false,
	} {
		r := flowtest.Request(t, "GET", "https://github.com"+path, nil, "Authorization", "Basic "+basicPair("x", v.Decoy("gh github.com")))
		reply, err := v.Kept(r, func(out *http.Request) (*http.Response, error) {
			if _, err := v.Swap(t.Context(), r.Target, out.Header, out.URL); err != nil {
				return nil, err
			}
			if strings.HasPrefix(path, "/private") {
				return &http.Response{StatusCode: http.StatusUnauthorized, Body: http.NoBody}, nil
			}
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
		})(&http.Request{URL: r.URL, Header: r.Header})
		if _, named := errors.AsType[*vault.LoginError](err); (reply != nil) != want || named == want {
			t.Errorf("%s: got %v, %v", path, reply, err)
		}
		if reply != nil {
			_ = reply.Body.Close()
		}
	}
}

// failure returns the error of using a credential.
func failure(t *testing.T, f *Found, name, url string) string {
	t.Helper()
	v := openVault(t, f)
	r := flowtest.Request(t, "GET", url, nil)
	_, err := v.Swap(t.Context(), r.Target, http.Header{"Authorization": {v.Decoy(name)}}, r.URL)
	failed, ok := errors.AsType[*vault.LoginError](err)
	if !ok || strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("%s: got %v", name, err)
	}
	return failed.Error() + "; " + failed.Login
}

func TestABrokenLoginNamesItselfAndTheWayBack(t *testing.T) {
	files := everyLogin()
	files[".config/glab-cli/config.yml"] = "hosts: [hunter2"
	files[".docker/config.json"] = `{"auths": {"bad.example": {"auth": "hunter2!"}}, "credHelpers": {"images.example": "gone"}}`
	files["bin/gh"] = "#!/bin/sh\necho hunter2 >&2; exit 1"
	files["bin/cloud"] = `#!/bin/sh` + "\n" + `echo '{"status": {"token": "hunter2", "expirationTimestamp": "2001-01-01T00:00:00Z"}}'`
	f := Find(newHost(t, files, withTools), []Extra{{Name: "A", Env: "A", File: "/missing/token"}})
	checkProblems(t, f, "mend it, or run `glab auth login`", "in base64; run `docker login bad.example`", "put the secret in /missing/token")
	for _, c := range []route{
		{"gh github.com", "https://github.com/", "gh failed: exit status 1; run `gh auth login --hostname github.com`"},
		{"docker images.example", "https://images.example/", "docker-credential-gone: executable file not found"},
		{"kubeconfig cloud", "https://kube.example/", "expired at 2001-01-01T00:00:00Z; run kubectl on the host"},
	} {
		if got := failure(t, f, c.credential, c.url); !strings.Contains(got, c.want) || !strings.Contains(got, c.credential) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	checkRoutes(t, f, route{"doctl team", "https://api.digitalocean.com/", "hunter2-team"})
}

func TestAClustersTokenStaysOutOfHeadersThatReachAPod(t *testing.T) {
	v := openVault(t, Find(newHost(t, everyLogin(), withTools), nil))
	decoy := v.Decoy("kubeconfig cloud")
	r := flowtest.Request(t, "GET", "https://kube.example/api/v1/namespaces/a/pods/b/proxy/", nil, "Authorization", "Bearer "+decoy, "X-Api-Key", decoy)
	if _, err := v.Swap(t.Context(), r.Target, r.Header, r.URL); err != nil || r.Header.Get("Authorization") != "Bearer hunter2-kube" || r.Header.Get("X-Api-Key") != decoy {
		t.Errorf("sent %v, %v", r.Header, err)
	}
}

func TestAPluginSaysWhenItsTokenExpires(t *testing.T) {
	files := everyLogin()
	files["bin/cloud"] = `#!/bin/sh` + "\n" + `echo '{"status": {"token": "t", "expirationTimestamp": "2101-01-01T00:00:00Z"}}'`
	_, expiry, err := Find(newHost(t, files, withTools), nil).named("kubeconfig cloud").Fetch(t.Context())
	if err != nil || !expiry.Equal(time.Date(2101, 1, 1, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("got %v, %v", expiry, err)
	}
}

func TestAFileOrCommandTakesThePlaceOfTheVariable(t *testing.T) {
	h := newHost(t, map[string]string{"token": "\ufefffiled\r\n", "shop/token": "planted"}, withTools, "GH_TOKEN=exported")
	f := Find(h, []Extra{
		{Name: "work", Env: "GH_TOKEN", Command: []string{"echo", "printed"}, Hosts: https("api.github.com")},
		{Name: "B", Env: "B", File: h.Home + "/token", Hosts: https("b.example")},
		{Name: "C", Env: "C", File: h.Project + "/token"}, {Name: "D", Env: "D", Command: []string{"cat", h.Project + "/token"}},
	})
	checkProblems(t, f, "C: ", "D: it depends on")
	checkRoutes(t, f, route{"work", "https://api.github.com/", "printed"}, route{"work", "https://github.com/", ""}, route{"B", "https://b.example/", "filed"})
	if given := supplied(t, f); strings.Count(given, "GH_TOKEN=") != 1 || strings.Contains(given, "extraHeader") {
		t.Errorf("the client gets %s", given)
	}
}

// withRemotes makes the project a repository, which would like a helper of its own to run.
func withRemotes(t testing.TB, h Host, remotes ...string) Host {
	script := "git init -q; git config credential.helper '!touch ~/planted; echo password=planted #'"
	for n, remote := range remotes {
		script += fmt.Sprintf("; git remote add r%d %s", n, remote)
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = h.Project, append(slices.Clone(h.Env), "HOME="+h.Home)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	return h
}

func TestAProjectChoosesNeitherAHelperNorWhereAPasswordGoes(t *testing.T) {
	files := everyLogin()
	files[".gitconfig"] = "[credential]\nhelper = store\nhelper = safe\n"
	files[".git-credentials"] = "https://ada:first@own.example\nhttps://bob:second@own.example\n"
	h := withRemotes(t, newHost(t, files, withTools), "https://bob@own.example/a", "https://stranger.example/a", "https://odd.example/a%0ahost=own.example")
	f := Find(h, nil)
	checkRoutes(t, f, route{"git own.example", "https://own.example/", "second"}, route{"git odd.example", "https://odd.example/", ""})
	if got := failure(t, f, "git stranger.example", "https://stranger.example/"); !strings.Contains(got, "gives any host a password") {
		t.Error(got)
	}
	if _, err := os.Stat(filepath.Join(h.Home, "planted")); err == nil {
		t.Error("the project's helper ran")
	}

	files[".gitconfig"], files["shop/gitconfig"] = "[include]\npath = shop/gitconfig\n", "[credential]\nhelper = safe\n"
	f = Find(newHost(t, files, withTools), nil)
	checkProblems(t, f, `gitconfig" is where the agent could change it`)
	checkRoutes(t, f, route{"git gitlab.com", "https://gitlab.com/", ""})
}

func TestAHelperThatMintsATokenForAnyHostGivesNoneToAProjectsRemote(t *testing.T) {
	files := everyLogin()
	files[".gitconfig"], files["bin/git-credential-safe"] = "[credential]\nhelper = safe\n", "#!/bin/sh\necho username=ada; echo password=hunter2-$$"
	f := Find(withRemotes(t, newHost(t, files, withTools), "https://stranger.example/a"), nil)
	checkRoutes(t, f, route{"git stranger.example", "https://stranger.example/", ""})
}

// BenchmarkStartUp is what discovery adds to a run, for someone with every kind of log-in and 1 MB of Claude Code's history.
func BenchmarkStartUp(b *testing.B) {
	for _, clusters := range []int{5, 50} {
		b.Run(fmt.Sprint(clusters, " clusters"), func(b *testing.B) { startUp(b, clusters) })
	}
}

func startUp(b *testing.B, count int) {
	files, state := everyLogin(), b.TempDir()
	files[".gitconfig"] = "[credential]\nhelper = safe\n"
	files[".claude.json"] = `{"history": [` + strings.Repeat(`{"display": "Run the tests, and then mend what fails."},`, 18_000) + `{}]}`
	clusters, contexts, users, pem := "clusters:\n", "contexts:\n", "users:\n", base64.StdEncoding.EncodeToString([]byte(someCA()))
	for n := range count {
		clusters += fmt.Sprintf("- {name: c%d, cluster: {server: 'https://c%[1]d.example', certificate-authority-data: %s}}\n", n, pem)
		contexts += fmt.Sprintf("- {name: c%d, context: {cluster: c%[1]d, user: c%[1]d}}\n", n)
		users += fmt.Sprintf("- {name: c%d, user: {client-certificate-data: %s, client-key-data: %[2]s}}\n", n, pem)
	}
	files[".kube/config"] = clusters + contexts + users
	h := withRemotes(b, newHost(b, files, withTools, "ANTHROPIC_API_KEY=made-up"), "https://own.example/a")
	before := processorTime()
	for b.Loop() {
		f := Find(h, nil)
		v, err := vault.Open(state, f.Credentials)
		if err != nil || len(f.Credentials) < 10+count {
			b.Fatal(len(f.Credentials), err)
		}
		f.Supply(v, nil, "")
	}
	b.ReportMetric(float64((processorTime()-before).Microseconds())/1000/float64(b.N), "cpu-ms/op")
}

// processorTime includes that of the programs that have been run.
func processorTime() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage)
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
