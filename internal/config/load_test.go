package config

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A home is a folder with the settings in conf/config.toml.
type home string

func newHome(t testing.TB) home { return home(t.TempDir()) }

func (h home) path(name string) string { return filepath.Join(string(h), name) }

func (h home) write(t testing.TB, name, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	must(t, os.WriteFile(h.path(name), []byte(content), 0o600))
}

func (h home) tryLoad(t testing.TB, content, workspace string) (*Settings, error) {
	t.Helper()
	h.write(t, "conf/config.toml", content)
	must(t, os.MkdirAll(h.path(workspace), 0o700))
	return Load(Source{File: h.path("conf/config.toml"), Workspace: h.path(workspace), Home: string(h)})
}

func (h home) load(t testing.TB, content, workspace string) *Settings {
	t.Helper()
	s, err := h.tryLoad(t, content, workspace)
	must(t, err)
	return s
}

func want(t *testing.T, got any, expected string) {
	t.Helper()
	if text := fmt.Sprint(got); text != expected {
		t.Errorf("got  %s\nwant %s", text, expected)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

func certificate(t *testing.T, name string) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

const everySetting = `# Réglages
[detect]
on_detection = "Withhold"
tool_results = false
rules_files = false
model = "Built-in"
models = { rules = "acme/guard@refs/pr/1", tool_result = "./guard", tool_description = "OFF" }
runtime = "~/libonnxruntime.so"
coreml = true
budget = "500ms"
debug = true
judge = { url = "https://judge.example/v1", model = "small", key_env = "JUDGE_KEY" }

[guardrails]
default = "read-only"
git = "off"

[[endpoint]]
host = "DB.corp.example:8443"
service = "clickhouse"
mode = "ask"

[network]
allow = [
  "Docs.example.com.", "*.corp.example",
  "docs.example.com", "[::1]:80",
]
other_hosts = 'block'
connect_to = { "api.example:443" = "[::1]:8443" }
proxy = "ana:p%40ss@proxy.example:3128/"
no_proxy = [".corp.example", "10.0.0.0/8"]

[consent]
timeout = "1m30s"

[[credential]]
env = "ACME_TOKEN"
hosts = ["api.acme.example"]

[[credential]]
file = "~/token"
decoy_env = "FILED"
hosts = ["a"]

[[credential]]
name = "asked for"
command = ["./get", "-v", "-v"]
decoy_env = "ASKED"
hosts = ["a"]

[sandbox]
env = ["EDITOR"]
read_only = ["~/notes/", "../data", "/srv/../opt"]
writable = ["~"]
publish = [3_000]
host_ports = [5432, 65535]

[supply_chain]
min_age = "1D 12 h"
exempt = ["@acme/*", "PyPI:acme-*", "left-pad@1.3.0", "go:example.com/Acme/*"]
advisories = true
ask_from = "Medium"
osv_url = "https://osv.example"

[record]
bodies = true
max_age = "7d"
max_size = "1.5 gb"

[export]
otlp_endpoint = "https://otel.example:4318"
headers_env = "OTLP_HEADERS"
private = true

[tools."mail.send"]
mode = "deny"
labels = ["outward"]
allow_args.to = ["*@corp.example"]

[flow]
rule_of_two = "off"
defuse_output = false

[redact]
enabled = false
patterns = ['PIN-\d+']

[quarantine]
url = "https://reader.example/v1"
model = "small"
key_env = "READER_KEY"
timeout = "5s"

[credentials]
only = ["acme*"]
except = ["GH_TOKEN"]
`

func TestEverySettingIsRead(t *testing.T) {
	h := newHome(t)
	got := h.load(t, everySetting, "")
	want(t, got.Proxy, "http://ana:p%40ss@proxy.example:3128")
	to, err := tool.NewArgs(map[string][]string{"to": {"*@corp.example"}})
	must(t, err)
	expected := &Settings{
		File: h.path("conf/config.toml"),
		Rules: policy.Rules{
			OnDetection: policy.DetectWithhold, Default: policy.ModeReadOnly, OtherHosts: policy.HostsBlock,
			Modes:     map[string]policy.Mode{"git": policy.ModeOff},
			Endpoints: []policy.Endpoint{{Host: flow.HostPattern{Host: "db.corp.example", Port: 8443}, Service: "clickhouse", Mode: policy.ModeAsk}},
			Allow:     flow.Hosts{{Host: "docs.example.com"}, {Host: "corp.example", Wildcard: true}, {Host: "::1", Port: 80}},
			Tools:     tool.Rules{Entries: []tool.Entry{{Name: "mail.send", Mode: tool.Deny, Labels: new(flow.Outward), Args: to}}},
			RuleOfTwo: policy.TwoOff,
		},
		Detect: Detect{
			Model: ModelBuiltin, Runtime: h.path("libonnxruntime.so"), CoreML: true, Budget: time.Second / 2, Debug: true,
			Models: map[flow.Surface]Model{flow.Rules: "acme/guard@refs/pr/1", flow.ToolResult: Model(h.path("conf/guard")), flow.ToolDescription: ModelOff},
			Judge:  Judge{URL: "https://judge.example/v1", Model: "small", KeyEnv: "JUDGE_KEY"},
		},
		ConnectTo: []Route{{From: flow.HostPattern{Host: "api.example", Port: 443}, To: "[::1]:8443"}},
		Proxy:     got.Proxy, NoProxy: ".corp.example,10.0.0.0/8", ConsentTimeout: 90 * time.Second,
		Credentials: []Credential{
			{Name: "ACME_TOKEN", Env: "ACME_TOKEN", Hosts: flow.Hosts{{Host: "api.acme.example"}}},
			{Name: "FILED", Env: "FILED", Hosts: flow.Hosts{{Host: "a"}}, File: h.path("token")},
			{Name: "asked for", Env: "ASKED", Hosts: flow.Hosts{{Host: "a"}}, Command: []string{h.path("conf/get"), "-v", "-v"}},
		},
		CredentialsOnly: []string{"acme*"}, CredentialsExcept: []string{"GH_TOKEN"},
		Redact:     Redact{Patterns: []*regexp.Regexp{regexp.MustCompile(`PIN-\d+`)}},
		Quarantine: Quarantine{URL: "https://reader.example/v1", Model: "small", KeyEnv: "READER_KEY", Timeout: 5 * time.Second},
		Sandbox: Sandbox{
			Env: []string{"EDITOR"}, ReadOnly: []string{h.path("notes"), h.path("data"), "/opt"}, Writable: []string{string(h)},
			Publish: []uint16{3000}, HostPorts: []uint16{5432, 65535},
		},
		SupplyChain: SupplyChain{
			MinAge: 36 * time.Hour, Exempt: []string{"@acme/*", "pypi:acme-*", "left-pad@1.3.0", "go:example.com/Acme/*"},
			Advisories: true, AskFrom: "medium", OSV: &url.URL{Scheme: "https", Host: "osv.example"},
		},
		Record: Record{Bodies: true, MaxAge: 7 * day, MaxSize: 1_500_000_000},
		Export: Export{Endpoint: &url.URL{Scheme: "https", Host: "otel.example:4318"}, HeadersEnv: "OTLP_HEADERS", Private: true},
	}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got  %+v\nwant %+v", got, expected)
	}
}

func TestNoFileAndAnEmptyFileGiveTheDefaults(t *testing.T) {
	h := newHome(t)
	s, err := Load(Source{File: h.path("absent/config.toml")})
	must(t, err)
	want(t, []any{s.File, s.ScanToolResults, s.ScanRulesFiles, s.ConsentTimeout, s.Flow, s.Redact}, "[ true true 2m0s {true} {true []}]")
	want(t, []any{s.Rules.OnDetection, s.Rules.Default, s.Rules.OtherHosts, s.Rules.RuleOfTwo, s.Rules.Allow}, "[log ask ask ask []]")
	s.File = h.path("conf/config.toml")
	if got := h.load(t, "", ""); !reflect.DeepEqual(got, s) {
		t.Errorf("an empty file gave %+v", got)
	}
}

func TestAFileThatCannotBeReadIsNotTakenForNone(t *testing.T) {
	h := newHome(t)
	must(t, os.Symlink("gone", h.path("link")))
	h.write(t, "large", strings.Repeat("#", maxFileSize+1))
	for src, cause := range map[Source]string{
		{File: h.path("absent"), Required: true}: "no such file",
		{File: h.path("link")}:                   "no such file",
		{File: string(h)}:                        "is a directory",
		{File: h.path("large")}:                  "larger than the limit of 1 MiB",
	} {
		_, err := Load(src)
		wantError(t, err, cause)
		wantError(t, err, src.File)
	}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	h := newHome(t)
	clean, crlf := h.load(t, everySetting, ""), strings.ReplaceAll(everySetting, "\n", "\r\n")
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return encoded
	}
	for name, content := range map[string]string{
		"BOM": "\ufeff" + everySetting, "CRLF": crlf, "no final newline": strings.TrimSpace(everySetting),
		"UTF-16LE": utf16(unicode.LittleEndian, crlf), "UTF-16BE": utf16(unicode.BigEndian, everySetting),
	} {
		if got := h.load(t, content, ""); !reflect.DeepEqual(got, clean) {
			t.Errorf("%s gave %+v", name, got)
		}
	}
	_, err := h.tryLoad(t, utf16(unicode.LittleEndian, "[detect]\r\n\r\nrules = true\r\n"), "")
	wantError(t, err, "config.toml:3: detect.rules")
}

func TestEachWayToWriteATableMeansTheSame(t *testing.T) {
	h := newHome(t)
	headers := h.load(t, "[[endpoint]]\nhost='a'\nservice='git'\n[network.connect_to]\na='b:1'\n[detect]\nrules_files=false", "")
	inline := h.load(t, "endpoint=[{host='a',service='git'}]\nnetwork={connect_to.a='b:1'}\ndetect.rules_files=false", "")
	if !reflect.DeepEqual(headers, inline) {
		t.Errorf("%+v differs from %+v", inline, headers)
	}
}

func TestAWideHostNeverHidesANarrowOne(t *testing.T) {
	hosts := []string{"*.example", "*.corp.example", "db.corp.example", "*.corp.example:1", "db.corp.example:1"}
	content := "[network.connect_to]\n"
	for _, host := range hosts {
		content += fmt.Sprintf("%q = 'to:1'\n", host)
	}
	for _, host := range hosts {
		content += fmt.Sprintf("[[endpoint]]\nhost = %q\nservice = 'git'\n", host)
	}
	s := newHome(t).load(t, content, "")
	for i, host := range []string{hosts[4], hosts[2], hosts[3], hosts[1], hosts[0]} {
		want(t, s.Rules.Endpoints[i].Host, host)
		want(t, s.ConnectTo[i].From, host)
	}
}

func TestExtraCAs(t *testing.T) {
	h := newHome(t)
	a, b := certificate(t, "a"), certificate(t, "b")
	h.write(t, "conf/both.pem", "\ufeff"+strings.ReplaceAll(a+"a comment\n"+b, "\n", "\r\n"))
	s := h.load(t, `network.extra_ca = ["both.pem", "~/conf/both.pem"]`, "")
	if len(s.ExtraCA) != 2 || s.ExtraCA[1].Subject.CommonName != "b" {
		t.Errorf("got %d certificates", len(s.ExtraCA))
	}
	block, _ := pem.Decode([]byte(a))
	for content, cause := range map[string]string{
		string(block.Bytes): "holds no PEM certificate\nhint: convert",
		a + b[:len(b)/2]:    "1 of its 2 certificates can be read",
		a + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte("x")})): "certificate 2: x509",
	} {
		h.write(t, "conf/bad.pem", content)
		_, err := h.tryLoad(t, "[network]\nextra_ca = [\n'both.pem',\n'bad.pem']", "")
		wantError(t, err, fmt.Sprintf("config.toml:4: network.extra_ca: %q", h.path("conf/bad.pem")))
		wantError(t, err, cause)
	}
}

func TestTheManualsExamplesLoadAndItNamesEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/settings.md")
	must(t, err)
	examples := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllSubmatch(manual, -1)
	if len(examples) == 0 {
		t.Fatal("the manual has no example")
	}
	h := newHome(t)
	h.write(t, "conf/corp-root.pem", certificate(t, "corp"))
	for _, example := range examples {
		h.load(t, string(example[1]), "src/shop")
	}
	for _, table := range (&loader{settings: Defaults()}).tables() {
		for _, name := range append(keysOf(table.fields), table.header) {
			if !strings.Contains(string(manual), "`"+name+"`") {
				t.Errorf("the manual lacks %s of %s", name, table.header)
			}
		}
	}
}

func TestFindDirs(t *testing.T) {
	t.Chdir(t.TempDir())
	relative, err := filepath.Abs("d")
	must(t, err)
	for env, expected := range map[string]string{
		"HOME=/h":                                     "{/h/.config/drawbar /h/.local/state/drawbar}",
		"XDG_CONFIG_HOME=/c XDG_STATE_HOME=/s":        "{/c/drawbar /s/drawbar}",
		"HOME=/h XDG_CONFIG_HOME=c XDG_STATE_HOME=/s": "{/h/.config/drawbar /s/drawbar}",
		"DRAWBAR_HOME=/d/ XDG_CONFIG_HOME=/c":         "{/d /d}",
		"DRAWBAR_HOME=~/d HOME=/h":                    "{/h/d /h/d}",
		"DRAWBAR_HOME=d":                              "{" + relative + " " + relative + "}",
		"DRAWBAR_HOME=~/d":                            "",
		"HOME=h":                                      "",
		"XDG_CONFIG_HOME=/c":                          "",
	} {
		variables := map[string]string{}
		for pair := range strings.FieldsSeq(env) {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		dirs, err := FindDirs(func(name string) string { return variables[name] })
		if expected == "" {
			wantError(t, err, "HOME is not set")
		} else {
			want(t, dirs, expected)
		}
	}
}

func FuzzAnyFileLoadsOrGetsASafeMessage(f *testing.F) {
	for _, seed := range []string{everySetting, nestedWorkspaces, "a=[]\n[a.b]", "a=1\n[[a]]\n[a.b]", "\"\\u001b[2J\\n\"=1", "[", "a='\n"} {
		f.Add(seed)
	}
	message := regexp.MustCompile(`^[^\n]+(\nhint: [^\n]+)?$`)
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "extra_ca") || strings.Contains(content, "schema") {
			return // it would read whatever file the fuzzer names
		}
		l, err := newLoader("/nowhere/config.toml", "/nowhere")
		must(t, err)
		if err := l.load([]byte(content), ""); err != nil {
			text := strings.Replace(err.Error(), "\n", "", 1)
			if !message.MatchString(err.Error()) || plain.Line(text) != text {
				t.Errorf("got %q", err)
			}
		}
	})
}
