//go:build e2e

package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	_ "modernc.org/sqlite"
)

// A recordedCluster is a stand-in for a guarded service, which notes the names that it was told to delete.
type recordedCluster struct {
	mu      sync.Mutex
	deleted []string
}

func (c *recordedCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodDelete {
		c.mu.Lock()
		c.deleted = append(c.deleted, filepath.Base(r.URL.Path))
		c.mu.Unlock()
	}
	fmt.Fprintln(w, `{"kind":"Status"}`)
}

func (c *recordedCluster) names() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]string(nil), c.deleted...)
}

const recordedPods = "http://kube.example/api/v1/namespaces/shop/pods/"

func (u *user) recordedCluster(mode, more string) *recordedCluster {
	c := new(recordedCluster)
	u.settings(u.serve(c, "kube.example") + more +
		fmt.Sprintf("[[endpoint]]\nhost = \"kube.example:80\"\nservice = \"kubernetes\"\nmode = %q\n", mode))
	return c
}

func TestTheRecordHoldsEveryForwardedWriteAfterAKill(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cluster := u.recordedCluster("off", "")
	var pods atomic.Int64
	for round := 1; round <= 3; round++ {
		address := "127.0.0.1:" + u.freePort()
		server := u.start("drawbar", "serve", "--listen", address)
		server.untilPrinted("listening on")
		client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: address})}}
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() {
				for {
					request, _ := http.NewRequestWithContext(t.Context(), http.MethodDelete, recordedPods+"pod-"+strconv.FormatInt(pods.Add(1), 10)+"-x", nil)
					reply, err := client.Do(request)
					if err != nil {
						return
					}
					_ = reply.Body.Close()
				}
			})
		}
		server.until("writes were forwarded", func() bool { return len(cluster.names()) >= 100*round })
		if err := server.command.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		server.wait()
		writers.Wait()
	}
	contains(t, u.host("drawbar trace verify"), "The record is whole")
	contains(t, u.host("drawbar trace"), "No end is recorded")
	logged := u.host("drawbar log --tag guardrail")
	for _, name := range cluster.names() {
		if !strings.Contains(logged, name) {
			t.Fatalf("the cluster deleted %s, and the log does not say so", name)
		}
	}
}

func TestAFullDiskRefusesWritesAndLetsReadsPass(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	cluster := u.recordedCluster("off", "")
	u.setenv("ADDRESS=127.0.0.1:"+u.freePort(), "PODS="+recordedPods, "DRAWBAR_HOME="+u.path("~/small"))
	const script = `
		mkdir "$DRAWBAR_HOME"; mount -t tmpfs -o size=2m,mode=700 small "$DRAWBAR_HOME"
		drawbar serve --config ~/.config/drawbar/config.toml --listen "$ADDRESS" 2>~/served & server=$!
		trap 'kill $server 2>/dev/null || true' EXIT
		until grep -qs 'listening on' ~/served; do kill -0 $server; sleep 0.05; done
		ask() { echo "$1 $2: $(curl -sx "$ADDRESS" -X "$1" -w '%{http_code}' "$PODS$2" | tr '\n' ' ')"; }
		ask DELETE before
		cat /dev/zero >"$DRAWBAR_HOME/filler" || true
		ask DELETE during; ask GET read
		drawbar log | sed 's/^/while full: /'
		rm "$DRAWBAR_HOME/filler"
		ask DELETE after
		kill $server; wait $server
		drawbar trace verify; drawbar trace --called`
	output := u.start("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", script).expect(0,
		"DELETE during: Drawbar could not complete this request", "disk is full", `GET read: {"kind":"Status"} 200`, "while full: ",
		`DELETE after: {"kind":"Status"} 200`, "The record is whole", "pods/read → 200", "pods/during → 503")
	if got := strings.Join(cluster.names(), " "); got != "before after" {
		t.Errorf("the cluster deleted %q:\n%s", got, output)
	}
}

func TestTheTraceTellsWhatLeftAndWhoAllowedIt(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.recordedCluster("ask", "[record]\nbodies = true\n")
	const token = "ghp" + "_MadeUp7Qx2Lr9Vb4Nc8Zt1Kd6Hs3Wf5Jg0Py"
	u.write("options.json", `{"note":"farewell `+token+`"}`)
	following := u.start("drawbar", "log", "-f", "--tag", "guardrail", "--host", "kube.example")
	run := u.inside("curl -sX DELETE --json @options.json " + recordedPods + "yes; curl -sX DELETE " + recordedPods + "no")
	u.host("drawbar approvals allow " + run.prompt().ID)
	following.untilPrinted("[guardrail] allowed")
	u.host("drawbar approvals deny " + run.prompt().ID)
	following.untilPrinted("[guardrail] blocked")
	run.wait()
	if err := following.command.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	following.expect(0)

	sent := u.host("drawbar trace --sent --bodies")
	contains(t, sent, "pods/yes → 200", "approved_via=approvals", `| {"note":"farewell `)
	lacks(t, sent, "pods/no", token)
	blocked := u.host("drawbar trace --blocked --json")
	contains(t, blocked, `"denied_via":"approvals"`)
	lacks(t, blocked, "pods/yes")

	db, err := sql.Open("sqlite", filepath.Join(u.stateDir(), "trace.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`DELETE FROM events WHERE kind = 'body'`); err != nil {
		t.Fatal(err)
	}
	u.start("drawbar", "trace", "verify").expect(1, "The record is not whole", "missing")
}

func TestServeKeepsTheRecordWithinItsSize(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.settings(u.serve(says(strings.Repeat("plain words ", 20_000)), "docs.example") +
		"allow = [\"docs.example\"]\n[record]\nbodies = true\nmax_size = \"1MB\"\n")
	address := "127.0.0.1:" + u.freePort()
	server := u.start("drawbar", "serve", "--listen", address)
	server.untilPrinted("listening on")
	u.host("curl -sfx " + address + " 'http://docs.example/page[1-20]' >/dev/null")
	server.until("it pruned", func() bool { return strings.Contains(u.host("drawbar trace verify"), "Retention has deleted") })
	contains(t, u.host("drawbar trace"), "Retention has deleted the first events", "drawbar serve")
	if err := server.command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	server.wait()
	contains(t, u.host("drawbar trace"), "ended    status=")
	contains(t, u.host("drawbar trace verify"), "The record is whole")
}
