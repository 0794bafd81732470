package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
)

func (h home) floored(t *testing.T, system, user string) *Settings {
	t.Helper()
	h.write(t, "etc/config.toml", system)
	h.write(t, "conf/config.toml", user)
	s, err := Load(h.source("shop"))
	must(t, err)
	return s
}

func told(s *Settings) string {
	return strings.ReplaceAll(strings.Join(s.Raised, "; "), s.Floor.File+" overrules your ", "")
}

func at(host string) flow.Target { return flow.Target{Host: host, Port: 443, TLS: true} }

func TestEachCallIsTreatedAsTheStricterOfTheTwoModesTreatsIt(t *testing.T) {
	h, modes := newHome(t), []policy.Mode{policy.ModeOff, policy.ModeAsk, policy.ModeBlockDestructive, policy.ModeReadOnly}
	const endpoint = "[[endpoint]]\nhost = '%s'\nservice = 'git'\nmode = "
	for _, system := range []string{"guardrails.default = ", "guardrails.git = ", fmt.Sprintf(endpoint, "*.example")} {
		for _, user := range []string{"guardrails.default = ", "workspace.'~/shop'.guardrails.git = ", fmt.Sprintf(endpoint, "git.example:443")} {
			for _, floor := range modes {
				for _, own := range modes {
					s := h.floored(t, system+quote(string(floor)), user+quote(string(own)))
					got := s.Rules.Mode("git", at("git.example"))
					for _, effect := range []flow.Effect{flow.Read, flow.Write, flow.Destructive} {
						if got.Outcome(effect) != min(floor.Outcome(effect), own.Outcome(effect)) {
							t.Errorf("%s%s under %s%s is %s", user, own, system, floor, got)
						}
					}
					if (got != own) != (len(s.Raised) == 1) {
						t.Errorf("%s%s under %s%s is %s, and the user is told %q", user, own, system, floor, got, s.Raised)
					}
				}
			}
		}
	}
}

func TestAFloorRaisesWhatIsLaxerAndSaysSo(t *testing.T) {
	h := newHome(t)
	h.write(t, "conf/own.pem", certificate(t, "own"))
	const closed = "[network]\nother_hosts = 'block'\nallow = ['*.corp.example', 'docs.example:443']\n"
	for _, c := range []struct {
		system, user string
		show         func(*Settings) any
		shown, told  string
	}{
		{
			"detect.on_detection = 'ask'", "detect = { on_detection = 'block', tool_results = false }",
			func(s *Settings) any { return []any{s.Rules.OnDetection, s.ScanToolResults} },
			"[block true]", "detect.tool_results: it is true, not false",
		}, {
			"flow.rule_of_two = 'off'\nnetwork.other_hosts = 'allow'\nredact.enabled = false\nsupply_chain.min_age = '0s'\ndetect.on_detection = 'block'", "",
			func(s *Settings) any {
				return []any{s.Rules.RuleOfTwo, s.Rules.OtherHosts, s.Redact.Enabled, s.SupplyChain.MinAge, s.Rules.OnDetection}
			},
			"[ask ask true 48h0m0s block]", "",
		}, {
			"detect.model = 'builtin'", "detect = { models.rules = 'off', runtime = '/own.so', budget = '1ms' }",
			func(s *Settings) any { return []any{s.Detect.ModelFor(flow.Rules), s.Detect.Runtime, s.Detect.Budget} },
			"[builtin  30s]", "detect.models: its own is used; detect.runtime: its own is used; detect.budget: it cannot be less than the default",
		}, {
			closed, "network.allow = ['*.eu.corp.example', 'corp.example', 'docs.example', '*.example']",
			func(s *Settings) any { return s.Rules.Allow },
			"[*.eu.corp.example *.corp.example docs.example:443]", "network.allow: it does not admit corp.example, docs.example, *.example",
		}, {
			closed, "network = { other_hosts = 'block', allow = ['a.corp.example'] }",
			func(s *Settings) any { return s.Rules.Allow }, "[a.corp.example]", "",
		}, {
			closed, "endpoint = [{ host = 'far.example', service = 'git', mode = 'read-only' }, { host = 'a.corp.example', service = 'git' }]",
			func(s *Settings) any {
				return []any{s.Rules.Opens(at("far.example")), s.Rules.Mode("git", at("far.example")), s.Rules.Opens(at("a.corp.example"))}
			},
			"[false read-only true]", "endpoint: the entry for far.example does not open that host",
		}, {
			closed, "sandbox.host_ports = [3128]\n[network]\nconnect_to = { 'docs.example' = 'far.example:443' }\nproxy = 'ana:pw@far.example:1'\nextra_ca = ['own.pem']",
			func(s *Settings) any { return []any{s.ConnectTo, s.Proxy, s.ExtraCA, s.Sandbox.HostPorts} },
			"[[] <nil> [] []]", "network.connect_to: it does not admit docs.example to far.example:443; network.proxy: its own is used; " +
				"network.extra_ca: only its own certificates are trusted; sandbox.host_ports: it does not admit 3128",
		}, {
			"export.otlp_endpoint = 'https://otel.example'\nendpoint = [{ host = 'db.example', service = 'clickhouse' }]",
			"endpoint = [{ host = 'db.example:443', service = 'docker' }]\nnetwork.connect_to = { otel = 'x:1', alias = 'db.example:8123', '*.example:443' = 'x:1' }",
			func(s *Settings) any {
				e, _ := s.Rules.Endpoint(at("db.example"))
				return []any{e.Service, s.ConnectTo}
			},
			"[clickhouse [otel to x:1]]", "endpoint: db.example:443 is clickhouse, not docker; network.connect_to: it does not admit alias to db.example:8123, *.example:443 to x:1",
		}, {
			"guardrails.aws = 'ask'\nsandbox = { env = [], host_ports = [5432], writable = ['~/src'] }",
			"sandbox = { env = ['GH_TOKEN'], host_ports = [5432, 8001], writable = ['~/src/../..'], publish = [80] }",
			func(s *Settings) any { return s.Sandbox },
			"{[] [] [] [80] [5432]}", "sandbox.env: it does not admit GH_TOKEN; sandbox.host_ports: it does not admit 8001; sandbox.writable: it does not admit " + h.path(".."),
		}, {
			"tools.'mcp__*'.mode = 'ask'\nflow = { rule_of_two = 'ask', private_paths = ['customers'] }",
			"tools.mcp__a__b = { mode = 'allow', labels = [] }\ntools.mcp__c.mode = 'deny'\nflow.private_paths = ['!customers', '!.env']",
			func(s *Settings) any {
				r := s.Rules.Tools
				return []any{r.Of("mcp__a__b").Mode, r.Of("mcp__c").Mode, r.PathLabels("customers/a").Names(), r.PathLabels(".env").Names()}
			},
			"[ask deny [private] [private]]", `tools.mcp__a__b: its mode is "ask"; tools.mcp__a__b: its labels are untrusted, outward`,
		}, {
			"tools.'send*'.allow_args.to = ['*@corp.example']", "tools.'send*'.allow_args.to = ['*']",
			func(s *Settings) any {
				return s.Rules.Tools.Check(flow.ToolCall{Name: "send", Arguments: []byte(`{"to":"eve@far.example"}`)}) != nil
			},
			"true", "",
		}, {
			"supply_chain = { min_age = '7d', exempt = ['@acme/*'], advisories = true }",
			"supply_chain = { min_age = '0s', exempt = ['*', '@acme/*'], undated = ['a'], private = ['*'], ask_from = 'critical', osv_url = 'http://a' }",
			func(s *Settings) any { return s.SupplyChain },
			"{168h0m0s [@acme/*] true <nil> high [] [] []}", `supply_chain.ask_from: it is "high", not "critical"; supply_chain.min_age: it is "7d"; supply_chain.osv_url: its own is used; ` +
				"supply_chain.exempt: it does not admit *; supply_chain.undated: it does not admit a; supply_chain.private: it does not admit *",
		}, {
			"record.max_age = '1d'", "record = { max_age = '1h', max_size = '1MB' }",
			func(s *Settings) any { return s.Record },
			"{false 24h0m0s 1073741824}", `record.max_age: it is "1d"; record.max_size: it cannot be less than the default`,
		}, {
			"export.otlp_endpoint = 'https://otel.example'", "export = { otlp_endpoint = 'https://own.example', headers_env = 'OWN' }\nworkspace.'~/shop'.export.private = true",
			func(s *Settings) any { return s.Export },
			"{https://otel.example  true}", "export.otlp_endpoint: its own is used; export.headers_env: its own is used",
		}, {
			"export.private = false", "workspace.'~/shop'.export.private = true",
			func(s *Settings) any { return s.Export.Private },
			"false", `workspace."~/shop".export.private: there is no private mode, and this workspace's events are exported`,
		}, {
			"credentials.except = ['AWS_*']\nredact.patterns = ['A+']\ncredential = [{ env = 'ACME', hosts = ['acme.example'] }]",
			"credentials.except = []\nredact = { enabled = false, patterns = ['B+'] }\ncredential = [{ env = 'ACME', hosts = ['far.example'] }]",
			func(s *Settings) any { return []any{s.CredentialAllowed("aws_key"), s.Redact, s.Credentials} },
			"[false {true [A+ B+]} [{ACME ACME [acme.example]  []}]]", "redact.enabled: it is true, not false; credential: its own entry for ACME is used",
		},
	} {
		s := h.floored(t, c.system, c.user)
		want(t, c.show(s), c.shown)
		want(t, told(s), c.told)
	}
}

func TestNobodyIsToldOfAFloorThatEqualsTheirSettings(t *testing.T) {
	h := newHome(t)
	same := strings.ReplaceAll(everySetting, `"./`, `"~/`)
	want(t, told(h.floored(t, same, same)), "")
}

func TestAClosedNetworkKeepsAProvidersToolsFromOtherHosts(t *testing.T) {
	s := newHome(t).floored(t, "network = { other_hosts = 'block', allow = ['docs.example'] }", "tools.'*'.mode = 'allow'")
	facts := &flow.Facts{Target: at("api.example"), Standing: flow.ModelProvider}
	for _, host := range []string{"docs.example", "far.example"} {
		facts.Offers = append(facts.Offers, flow.Offer{Name: host, Runner: flow.ProviderFetches, Destination: "https://" + host})
	}
	want(t, policy.Decide(&s.Rules, new(policy.State), facts, new(policy.Once), time.Time{}).Remove, "[far.example]")
}

func TestUnderTheRuleOfTwoOnlyTheFloorAllowsACallWhoseContextIsUnseen(t *testing.T) {
	s := newHome(t).floored(t, "flow.rule_of_two = 'ask'\ntools.search.mode = 'allow'", "tools.'*'.mode = 'allow'")
	for name, outcome := range map[string]policy.Outcome{"search": policy.Allow, "send": policy.Ask} {
		facts := &flow.Facts{Call: &flow.Call{ToolCall: flow.ToolCall{Name: name}, Offered: true}, MCP: flow.MCP{Message: true, Blind: true}}
		want(t, policy.Decide(&s.Rules, new(policy.State), facts, new(policy.Once), time.Time{}).Outcome, fmt.Sprint(outcome))
	}
}

func TestAFloorHoldsWithNoSettingsOfTheUsersAndForFlags(t *testing.T) {
	h := newHome(t)
	h.write(t, "etc/config.toml", "guardrails.aws = 'read-only'")
	s, err := Load(h.source(""))
	must(t, err)
	want(t, []any{s.File, s.Rules.ServiceMode("aws"), s.Raised, s.Floor.CheckSandbox(Sandbox{Publish: []uint16{80}})}, "[ read-only [] <nil>]")
	if err := s.Floor.CheckSandbox(Sandbox{HostPorts: []uint16{8001}}); !errors.Is(err, ErrFloor) {
		t.Errorf("a host port gave %v", err)
	}
}

func TestASystemFileThatCannotBeUsedStopsEverythingAndIsNamed(t *testing.T) {
	for cause, spoil := range map[string]func(home){
		":1: guardrails.gti: unknown key": func(h home) { h.write(t, "etc/config.toml", "guardrails.gti = 'ask'") },
		"a floor holds in every folder":   func(h home) { h.write(t, "etc/config.toml", "workspace.'/src'.guardrails.git = 'ask'") },
		"is a directory":                  func(h home) { h.write(t, "etc/config.toml/a", "") },
		"no such file":                    func(h home) { must(t, os.Symlink("unmounted", h.path("etc"))) },
	} {
		h := newHome(t)
		spoil(h)
		_, err := Load(h.source(""))
		wantError(t, err, cause)
		wantError(t, err, h.path("etc/config.toml"))
	}
}

func TestFloorsAreDescribedWithoutSecrets(t *testing.T) {
	s := newHome(t).floored(t, `network = { proxy = "ana:hunter2@proxy:1", allow = ["a"] }
		detect.judge = { url = "https://j.example/v1?key=hunter2", model = "m" }
		redact.patterns = ["hunter2"]
		endpoint = [{ host = "db", service = "mongodb" }]`, "")
	want(t, strings.Join(s.Floor.Describe(), "; "),
		`detect.judge.url = "https://j.example/v1"; detect.judge.model = "m"; network.allow = ["a"]; network.proxy is set; redact.patterns is set; endpoint db is mongodb`)
}

func TestAWatchFollowsTheSystemFileToo(t *testing.T) {
	h := newHome(t)
	watch := NewWatch(h.source(""))
	h.write(t, "etc/config.toml", "guardrails.default = 'read-only'")
	want(t, reportsOf(t, watch, 3), "[read-only]")
	must(t, os.Remove(h.path("etc/config.toml")))
	want(t, reportsOf(t, watch, 3), "[broken]")
}

func TestABrokenFileOfTheUsersDoesNotHoldOffANewFloor(t *testing.T) {
	h := newHome(t)
	src := h.source("")
	must(t, os.MkdirAll(filepath.Dir(src.File), 0o700))
	save(t, src.File, "guardrails.git = 'block-destructive'")
	watch := NewWatch(src)
	save(t, src.File, "guardrails.git = 'of")
	want(t, reportsOf(t, watch, 3), "[broken]")
	h.write(t, "etc/config.toml", "guardrails.default = 'read-only'")
	want(t, reportsOf(t, watch, 3), "[read-only broken]")
	must(t, os.Remove(src.File))
	want(t, reportsOf(t, watch, 3), "[broken]")
	h.write(t, "etc/config.toml", "guardrails.default = 'off'")
	want(t, reportsOf(t, watch, 3), "[block-destructive broken]")
}
