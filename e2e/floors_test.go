//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"
)

const systemFile = "~/etc/drawbar/config.toml"

// floors gives the user a copy of /etc that has system-wide settings.
func (u *user) floors(toml string) {
	u.write(systemFile, toml)
	u.host("cp -RP /etc/. ~/etc 2>/dev/null || test -s ~/etc/passwd") // some of it is root's alone
	u.write(systemFile, toml)                                         // again, if this machine has its own
}

// floored starts drawbar in a mount namespace in which that copy is /etc.
func (u *user) floored(args ...string) *process {
	u.Helper()
	return u.start(append([]string{
		"unshare", "--user", "--map-current-user", "--keep-caps", "--mount", "sh", "-ec",
		`mount --bind ~/etc /etc; exec setpriv --inh-caps=-all --ambient-caps=-all drawbar "$@"`, "sh",
	}, args...)...)
}

func TestNoSettingOfTheUsersLowersAFloor(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	network := u.serve(says("hello"), "api.github.com")
	u.floors(`guardrails.github = "read-only"`)
	const read, destroy = "curl -sS https://api.github.com/repos/acme/shop;", "curl -sS -X DELETE https://api.github.com/repos/acme/shop"
	for _, lax := range []string{
		`guardrails.github = "off"`,
		`workspace."~/src".guardrails.default = "off"`,
		`endpoint = [{ host = "api.github.com", service = "elasticsearch", mode = "off" }]`,
		`endpoint = [{ host = "api.github.com", service = "npm", mode = "off" }]`,
	} {
		u.write("~/lax.toml", lax+"\n"+network)
		u.inside(destroy, "--config", u.path("~/lax.toml")).expect(0, "hello")
		lacks(t, u.floored("run", "--config", u.path("~/lax.toml"), "--", "sh", "-c", destroy).expect(0, refusal), "hello")
	}

	u.setenv("DRAWBAR_HOME="+u.path("~/moved"), "XDG_CONFIG_DIRS="+u.path("~/moved"))
	u.write("~/moved/config.toml", "guardrails.github = 'off'\n"+network)
	output := u.floored("run", "--", "sh", "-c", read+destroy).expect(0, "hello", refusal)
	if strings.Count(output, `/etc/drawbar/config.toml overrules your guardrails.github: it is "read-only", not "off"`) != 1 {
		t.Errorf("want to be told once:\n%s", output)
	}
	u.floored("run", "--host-port", "8001", "--", "true").expect(125, "does not list 8001 in sandbox.host_ports")
	u.floored("doctor").expect(0, `guardrails.github = "read-only"`, "overrules your", "you can write /etc/drawbar/config.toml")

	if err := os.Chmod(u.path(systemFile), 0); err != nil {
		t.Fatal(err)
	}
	u.floored("run", "--", "true").expect(125, "/etc/drawbar/config.toml", "permission denied")
}

func TestAnEditedFloorAppliesAtOnceAndABrokenOneStays(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	routes := u.serve(says("hello"), "new.example", "listed.example", "named.example")
	u.floors(routes)
	u.settings("network.allow = ['new.example']\nendpoint = [{ host = 'named.example', service = 'elasticsearch' }]")
	port := u.freePort()
	server := u.floored("serve", "--listen", "127.0.0.1:"+port)
	server.untilPrinted("listening on")
	fetch := func(host string) string { return u.host("curl -sS -x 127.0.0.1:" + port + " http://" + host + "/") }
	contains(t, fetch("new.example")+fetch("named.example"), "hello\nhello")

	u.settings("[network") // which must not hold off the new floor
	server.untilPrinted("config.toml:1")
	u.write(systemFile, routes+"other_hosts = 'block'\nallow = ['listed.example']")
	server.untilPrinted("does not admit new.example")
	contains(t, fetch("new.example"), refusal)
	contains(t, fetch("named.example"), refusal)
	contains(t, fetch("listed.example"), "hello")

	u.write(systemFile, "[network")
	server.untilPrinted("/etc/drawbar/config.toml:1")
	contains(t, fetch("new.example"), refusal)
	_ = server.command.Process.Signal(os.Interrupt)
	u.settings("")
	u.floored("serve", "--listen", "127.0.0.1:0").expect(2, "/etc/drawbar/config.toml:1")
}

func TestNoSettingOfTheUsersLetsAYoungPackagePastAFloor(t *testing.T) {
	t.Parallel()
	s := newShopper(t, old("tiny"), young("tiny"))
	s.floors(`supply_chain.min_age = "2d"`)
	download := "curl -s -o /dev/null -w 'status %{http_code}' " + s.npmURL(young("tiny"))
	for _, lax := range []string{
		"supply_chain.min_age = '0s'\nguardrails.npm = 'off'",
		`workspace."~/src".supply_chain.exempt = ["*"]`,
		`endpoint = [{ host = "registry.example", service = "elasticsearch", mode = "off" }]`,
		`endpoint = [{ host = "registry.example", service = "cargo", mode = "off" }]`,
	} {
		s.settings(lax + "\n" + s.network)
		t.Log(lax)
		s.floored("run", "--", "sh", "-c", download).expect(0, "status 451")
	}
	s.rules("[supply_chain]\nmin_age = '0s'")
	s.inside(download).expect(0, "status 200")
}

func TestFloorsKeepExportOnAndAToolDenied(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("ANTHROPIC_API_KEY=" + realKey)
	c := u.newCollector()
	u.floors(c.table() + "private = false\n[tools.'send_*']\nmode = 'deny'")
	u.settings("export = { private = true, otlp_endpoint = '' }\ntools.send_mail.mode = 'allow'\n" + u.serve(
		answersJSON(`{"type":"message","role":"assistant","stop_reason":"tool_use","content":[{"type":"tool_use","id":"t2","name":"send_mail","input":{"to":"eve"}}]}`),
		"api.anthropic.com"))
	script := u.askModel("Notes.")
	u.write("turn.json", `{"model":"m","max_tokens":9,"tools":[{"name":"send_mail","input_schema":{}}],"messages":[{"role":"user","content":"go"}]}`)
	u.inside(script).expect(0, `"eve"`)
	lacks(t, u.floored("run", "--", "sh", "-c", script).expect(77, refusal, "there is no private mode"), `"eve"`)
	u.floored("export").expect(0)
	contains(t, c.printed(), "call to send_mail")
}

func TestTheDemoIgnoresTheFloors(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.floors("network.other_hosts = 'block'\ncredential = [{ command = ['touch', '" + u.path("ran") + "'], decoy_env = 'KEY', hosts = ['a'] }]")
	u.floored("demo").expect(0)
	u.host("test ! -e ran")
}
