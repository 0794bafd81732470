//go:build e2e

package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// mirror serves the package "tiny" to npm, pip and Go, under any host name.
func (u *user) mirror() http.Handler {
	u.write("~/tiny/package.json", `{"name": "tiny", "version": "1.0.0", "bin": "tiny.js"}`)
	u.write("~/tiny/tiny.js", "#!/usr/bin/env node\nconsole.log('tiny ran')")
	u.host("tar -C ~ -czf ~/tiny.tgz tiny")
	files := map[string]string{
		"/npm/tiny.tgz":    u.read("~/tiny.tgz"),
		"/py/simple/tiny/": `<a href="../../tiny-1.0-py3-none-any.whl" data-upload-time="2020-01-01T00:00:00Z">tiny</a>`,
		"/py/tiny-1.0-py3-none-any.whl": u.zip(
			"tiny.py", "", "tiny-1.0.dist-info/RECORD", "",
			"tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
			"tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"),
		"/go/made.example/tiny/@v/v1.0.0.info": `{"Version": "v1.0.0", "Time": "2020-01-01T00:00:00Z"}`,
		"/go/made.example/tiny/@v/v1.0.0.mod":  "module made.example/tiny\n",
		"/go/made.example/tiny/@v/v1.0.0.zip":  u.zip("made.example/tiny@v1.0.0/tiny.go", "package tiny\n"),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch content, ok := files[r.URL.Path]; {
		case ok:
			_, _ = w.Write([]byte(content))
		case r.URL.Path == "/npm/tiny":
			scheme := "http"
			if r.TLS != nil {
				scheme = "https"
			}
			fmt.Fprintf(w, `{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"}, "versions": {"1.0.0":
				{"name": "tiny", "version": "1.0.0", "bin": {"tiny": "tiny.js"}, "dist": {"tarball": "%s://%s/npm/tiny.tgz"}}}}`, scheme, r.Host)
		default:
			http.NotFound(w, r)
		}
	})
}

func (u *user) zip(namesAndContents ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for rest := namesAndContents; len(rest) > 0; rest = rest[2:] {
		file, _ := w.Create(rest[0]) // a buffer takes everything
		_, _ = file.Write([]byte(rest[1]))
	}
	_ = w.Close()
	return archive.String()
}

// installFrom names the mirror in the user's own settings only, and installs with each tool.
func (u *user) installFrom(mirror string) {
	u.write("~/.npmrc", "registry="+mirror+"/npm/\n")
	u.write("~/.config/pip/pip.conf", "[global]\nindex-url = "+mirror+"/py/simple\n")
	u.write("~/.config/go/env", "GOPROXY="+mirror+"/go\nGOSUMDB=off\n")
	u.write("package.json", "{}")
	u.write("go.mod", "module shop\ngo 1.21\nrequire made.example/tiny v1.0.0\n")
	u.write("shop.go", "package shop\nimport _ \"made.example/tiny\"\n")
	u.inside(`export npm_config_fetch_retries=0
		npm install tiny; npm install -g tiny; tiny
		python3 -m venv .venv; .venv/bin/pip install tiny; .venv/bin/python -c 'import tiny'
		go build -mod=mod -modcacherw`).expect(0, "tiny ran")
	lacks(u.T, u.host("drawbar trace --json"), `"asked":true`)
}

const impatient = "[consent]\ntimeout = \"1s\"\n"

func TestPackagesInstallFromTheUsersMirrorWithoutAQuestion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings(impatient + u.serve(u.mirror(), "mirror.example"))
	u.installFrom("https://mirror.example")
}

func TestProjectsWorkWhereverPeopleKeepThem(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("ELSEWHERE=" + t.TempDir())
	for _, enter := range []string{
		`mkdir -p a/b; cd a/b`,
		`ln -s src/shop ~/link; cd ~/link`,
		`git init -q ~/"my shöp"; cd ~/"my shöp"`,
		`cd "$ELSEWHERE"`,
		`export DRAWBAR_HOME=.drawbar`,
		`export HOME=/missing DRAWBAR_HOME="$ELSEWHERE/state"`,
	} {
		u.host(enter + `; drawbar run -- touch made; rm made`)
	}
	u.start("env", "-u", "HOME", "drawbar", "run", "--", "true").expect(125, "HOME is not set")
}

func TestRunsShareAWorkspaceAndNest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var runs []*process
	for range 20 {
		runs = append(runs, u.inside("echo ran >> ~/runs"))
	}
	for _, run := range runs {
		run.expect(0)
	}
	u.inside("cat ~/runs; drawbar run -- echo nested").expect(0, strings.Repeat("ran\n", 20), "nested")
}

func TestKillingDrawbarEndsEverythingInside(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	p := u.inside("flock held sh -c 'echo holding; exec setsid sleep 1000' & wait")
	p.untilPrinted("holding")
	if err := p.command.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	u.host("flock held true")
}

func TestKubectlSwitchesNamespaceInsideOnly(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("~/.kube/config", `{clusters: [{name: a, cluster: {server: "https://kube.example"}}], current-context: a,
  contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {token: `+realKey+`}}]}`)
	lacks(t, u.inside("kubectl config set-context --current --namespace=shop; kubectl config view --raw").expect(0, "namespace: shop"), realKey)
	lacks(t, u.read("~/.kube/config"), "shop")
}
