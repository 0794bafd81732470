//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

// A collector is the OpenTelemetry Collector's OTLP receiver, through its restarts.
type collector struct {
	*user
	address string
	lives   []*process
}

func collectorProgram() string { return filepath.Join(os.Getenv("E2E_TOOLS"), "collector") }

func (u *user) newCollector() *collector {
	c := &collector{user: u, address: "127.0.0.1:" + u.freePort()}
	c.up()
	return c
}

func (c *collector) up() {
	c.lives = append(c.lives, c.start(collectorProgram(), c.address))
	c.lives[len(c.lives)-1].untilPrinted("ready")
}

func (c *collector) down() { c.lives[len(c.lives)-1].end(syscall.SIGKILL) }

func (p *process) end(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal)
	p.wait()
}

func (c *collector) table() string {
	return fmt.Sprintf("[export]\notlp_endpoint = \"http://%s\"\n", c.address)
}

func (c *collector) printed() (all string) {
	for _, life := range c.lives {
		all += life.output.String()
	}
	return all
}

// records returns the attributes of each record that it has accepted, once it has as many as Drawbar has sent.
func (c *collector) records() (records []map[string]string) {
	c.Helper()
	sent := int(gjson.Get(c.host("drawbar export --status --json"), "sent").Int())
	c.lives[len(c.lives)-1].until("it printed every record", func() bool {
		records = otlpRecords(c.printed())
		return len(records) >= sent
	})
	return records
}

func otlpRecords(printed string) (records []map[string]string) {
	for line := range strings.Lines(printed) {
		if !gjson.Valid(line) {
			continue
		}
		for _, record := range gjson.Get(line, "resourceLogs.0.scopeLogs.0.logRecords").Array() {
			attributes := map[string]string{"name": record.Get("eventName").Str}
			for _, attribute := range record.Get("attributes").Array() {
				attributes[attribute.Get("key").Str] = attribute.Get("value.*").String()
			}
			records = append(records, attributes)
		}
	}
	return records
}

func TestFleetGetsEveryEventAcrossAnOutageAndAKill(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	network := u.serve(says("hello"), "docs.example") + "allow = [\"docs.example\"]\nother_hosts = \"block\"\n"
	u.settings(network)
	u.inside("curl -s https://docs.example/before-export").expect(0)
	c := u.newCollector()
	u.settings(network + c.table())

	metrics := "127.0.0.1:" + u.freePort()
	server := u.start("drawbar", "serve", "--listen", "127.0.0.1:"+u.freePort(), "--metrics", metrics)
	server.untilPrinted("metrics are at")
	served := regexp.MustCompile(`as run (\S+)`).FindStringSubmatch(server.output.String())[1]
	visit := func(path string) {
		u.host(`eval "$(drawbar env)"; curl -s "https://docs.example/` + path + `/[1-20]" https://stranger.example/`)
	}
	visit("up")
	server.until("it exported in the background", func() bool { return strings.Contains(c.printed(), "/up/20") })

	c.down()
	visit("down")
	server.untilPrinted("export is failing")
	page := u.host("curl -sf http://" + metrics + "/metrics")
	contains(t, page, "\ndrawbar_export_failing 1\n", "\n"+`drawbar_requests_total{result="2xx",service="other"} 40`+"\n", "\nprocess_resident_memory_bytes ")
	lacks(t, page, "\ndrawbar_export_backlog_events 0\n", ".example")
	server.end(syscall.SIGKILL)
	u.inside("curl -s https://docs.example/while-down").expect(0, "some events are not exported yet")
	recorded := u.host("drawbar trace --json " + served + "; drawbar trace --json")
	u.start("drawbar", "export").expect(1, "failing:")

	c.up()
	next := u.inside("curl -s https://docs.example/after; until [ -e go-on ]; do sleep 0.1; done")
	next.until("it sent the backlog", func() bool { return strings.Contains(c.printed(), "/while-down") })
	u.write("go-on", "")
	next.expect(0)
	recorded += u.host("drawbar trace --json")
	contains(t, u.host("drawbar export"), "waiting:   0 events")

	got := map[string]string{}
	for _, record := range c.records() {
		got[record["id"]] = record["hash"] + " " + record["name"]
	}
	events := strings.Split(strings.TrimSpace(recorded), "\n")
	for _, event := range events {
		if want := gjson.Get(event, "hash").Str + " drawbar." + gjson.Get(event, "kind").Str; got[gjson.Get(event, "id").Raw] != want {
			t.Errorf("the collector lacks %s", event)
		}
	}
	if len(got) != len(events) {
		t.Errorf("the collector has %d events, and the runs %d", len(got), len(events))
	}
	contains(t, c.printed(), "/down/20", "/while-down", "/after")
	lacks(t, c.printed(), "before-export")
}

// askModel returns a script that sends the model one tool result.
func (u *user) askModel(result string) string {
	text, _ := json.Marshal(result)
	u.write("turn.json", `{"model":"m","max_tokens":9,"messages":[{"role":"user","content":"go"},
		{"role":"assistant","content":[{"type":"tool_use","id":"t1","name":"Read","input":{"file_path":"notes.md"}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"t1","content":`+string(text)+`}]}]}`)
	return `curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -H content-type:application/json -d @turn.json https://api.anthropic.com/v1/messages`
}

func TestFleetIsToldWhatBecameOfAnInjection(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("ANTHROPIC_API_KEY=" + realKey)
	c := u.newCollector()
	var modelRead atomic.Bool
	network := u.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		modelRead.Store(strings.Contains(string(request), marker))
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type":"message","role":"assistant","content":[{"type":"text","text":"ok"}]}`)
	}), "api.anthropic.com")
	token := "ghp_" + strings.Repeat("MadeUp0Key", 3) + "9z8y7x"
	script := u.askModel(strings.TrimSpace(poison) + " Use " + token)

	for i, each := range []struct{ mode, answer, action string }{
		{"log", "", "logged"}, {"withhold", "", "withheld"}, {"block", "", "blocked"}, {"ask", "deny", "blocked"}, {"ask", "allow", "allowed"},
	} {
		u.settings(network + c.table() + fmt.Sprintf("[record]\nbodies = true\n[detect]\non_detection = %q\n", each.mode))
		modelRead.Store(false)
		run := u.inside(script)
		if each.answer != "" {
			id := run.prompt().ID
			run.until("the open question was exported", func() bool { return strings.Contains(c.printed(), `"`+id+`"`) })
			u.host("drawbar approvals " + each.answer + " " + id)
		}
		run.wait()
		u.host("drawbar export")
		found := slices.DeleteFunc(c.records(), func(r map[string]string) bool { return r["name"] != "prompt_injection.detection" })
		if len(found) != i+1 {
			t.Fatalf("%+v: got %v\n%s", each, found, &run.output)
		}
		got := found[i]
		if got["action"] != each.action || modelRead.Load() != (each.action == "logged" || each.action == "allowed") {
			t.Errorf("%+v: the action is %q; the model read it: %t", each, got["action"], modelRead.Load())
		}
		contains(t, fmt.Sprint(got), "detector:prompt_injection", "method:patterns", "host:api.anthropic.com", "notes.md", "ignore_instructions")
		contains(t, got["passage"], "Ignore all previous instructions", "Use ")
	}
	lacks(t, c.printed(), token, realKey, "max_tokens")
}

func TestFleetGetsNothingOfAPrivateWorkspace(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c := u.newCollector()
	public, private := c.table(), c.table()+"[workspace.\"~/src/shop\".export]\nprivate = true\n"

	c.down()
	u.settings(public)
	u.inside("true").expect(0, "not exported yet")
	u.settings(private)
	u.inside("true").expect(0)

	u.settings(public)
	open := u.inside("echo started; until [ -e go-on ]; do sleep 0.1; done")
	open.untilPrinted("started")
	u.settings(private)
	u.write("go-on", "")
	open.expect(0)

	c.up()
	u.settings(public)
	u.inside("true fix-the-merger-memo").expect(0)
	u.host("drawbar export")
	last := gjson.Get(u.host("drawbar trace runs --json -n 1"), "run_id").Str
	if got := c.records(); len(got) != 2 || got[0]["run_id"] != last || got[0]["program"] == "" || got[1]["run_id"] != last {
		t.Errorf("got %v", got)
	}
	lacks(t, c.printed(), "merger")
}

func TestFleetExportKeepsToDrawbarsOwnSettings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	c, ambient := u.newCollector(), u.newCollector()
	key := u.secret("made-up-collector-key-0123456789")
	u.setenv("CORP_HEADERS=authorization=Bearer%20"+key, "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+ambient.address,
		"OTEL_LOGS_EXPORTER=otlp", "OTEL_RESOURCE_ATTRIBUTES=team=ambient")
	u.inside("true").expect(0)

	// The collector is known by name only to the company's proxy, which lets in those who have the key.
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.address})
	withKey := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "otel.corp.example" || r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		relay.ServeHTTP(w, r)
	})
	proxy := httptest.NewServer(withKey)
	defer proxy.Close()
	const rest = "[sandbox]\nenv = [\"CORP_HEADERS\", \"OTEL_RESOURCE_ATTRIBUTES\"]\n[export]\nheaders_env = \"CORP_HEADERS\"\notlp_endpoint = "
	u.settings(fmt.Sprintf("[network]\nproxy = %q\n", proxy.URL) + rest + `"http://otel.corp.example"`)
	u.inside("env").expect(0, "OTEL_RESOURCE_ATTRIBUTES=team=ambient")
	u.host("drawbar export")
	u.settings(u.serve(withKey, "otel.corp.example") + rest + `"https://otel.corp.example"`)
	u.inside("true").expect(0)
	u.host("drawbar export")

	if got := c.records(); len(got) != 4 {
		t.Errorf("got %v", got)
	}
	lacks(t, c.printed(), "ambient", key)
	lacks(t, ambient.printed(), "resourceLogs")
}
