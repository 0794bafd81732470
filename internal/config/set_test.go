package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"drawbar/internal/flow"
)

func (h home) source(workspace string) Source {
	src := Source{File: h.path("conf/config.toml"), System: h.path("etc/config.toml"), Home: string(h)}
	if workspace != "" {
		src.Workspace = h.path(workspace)
	}
	return src
}

func (h home) saved(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile(h.path("conf/config.toml"))
	must(t, err)
	return string(content)
}

// In each layout, ‹› is what an edit takes out and «» what it puts in.
var taken, added = regexp.MustCompile(`‹([^›]*)›`), regexp.MustCompile(`«([^»]*)»`)

var layouts = []struct{ workspace, value, text string }{
	{"", "off", "«[guardrails]\ngit = \"off\"\n»"},
	{"", "off", "# mine«\n\n[guardrails]\ngit = \"off\"\n»"},
	{"", "off", "[guardrails]\r\n  git   = ‹'ASK'›«\"off\"» # why\r\n"},
	{"", "off", "[guardrails]\ngit = ‹\"\"\"\nask\"\"\"›«\"off\"»\n"},
	{"", "off", "[ \"guardrails\" ] # [x]\r\n«\tgit = \"off\"\r\n»\taws = 'ask'\r\n"},
	{"", "off", "[guardrails]«\ngit = \"off\"\n»"},
	{"", "off", "«guardrails.git = \"off\"\n»guardrails . aws = 'ask'\n[flow]\n"},
	{"", "off", "guardrails = {« git = \"off\" »}\n"},
	{"", "off", "guardrails = {« git = \"off\",» aws = 'ask' }\n"},
	{"shop", "off", "[guardrails]\ngit = 'ask'\n«\n[workspace.\"~/shop\".guardrails]\ngit = \"off\"\n»"},
	{"shop", "off", "[workspace.'HOME/shop/'.guardrails]\n«git = \"off\"\n»"},
	{"shop", "off", "[workspace.'../shop'.flow]\n«\n[workspace.\"../shop\".guardrails]\ngit = \"off\"\n»"},
	{"shop", "off", "[workspace.'~/link']\nguardrails.git = ‹'ask'›«\"off\"»\n"},
	{"shop", "off", "[workspace]\n«\"~/shop\".guardrails.git = \"off\"\n»'~/shop'.flow.rule_of_two = 'ask'\n"},
	{"shop", "off", "workspace = { «\"~/shop\".guardrails.git = \"off\", »'~/shop'.flow = {} }\n"},
	{"shop", "off", "[[workspace.'~/shop'.endpoint]]\nhost = 'a'\nservice = 'git'\n«\n[workspace.\"~/shop\".guardrails]\ngit = \"off\"\n»"},
	{"shop/a \"b\" é", "off", "[workspace.'~/shop'.guardrails]\n«\n[workspace.\"~/shop/a \\\"b\\\" é\".guardrails]\ngit = \"off\"\n»"},
	{"", "", "[guardrails]\r\n# about git\r\n‹  git = 'off'\r\n›aws = 'ask'\r\n"},
	{"", "", "[guardrails]\n‹git = 'off' ›# why\n"},
	{"", "", "‹guardrails.git = 'off'›"},
	{"", "", "guardrails = { ‹git = 'off', ›aws = 'ask' }\n"},
	{"", "", "guardrails = { aws = 'ask'‹, git = 'off'› }\n"},
	{"", "", "guardrails = {\n‹  git = 'off',\n›  aws = 'ask', # a, b\n}\n"},
	{"shop", "", "guardrails.git = 'off'\n"},
}

func TestAnEditChangesOneKeyAndNoOtherCharacter(t *testing.T) {
	h := newHome(t)
	must(t, os.Mkdir(h.path("shop"), 0o700))
	must(t, os.Symlink("shop", h.path("link")))
	for _, c := range layouts {
		text := strings.ReplaceAll(c.text, "HOME", string(h))
		h.write(t, "conf/config.toml", taken.ReplaceAllString(added.ReplaceAllString(text, ""), "$1"))
		err := Set(h.source(c.workspace), "guardrails.git", c.value)
		if got, expected := h.saved(t), added.ReplaceAllString(taken.ReplaceAllString(text, ""), "$1"); err != nil || got != expected {
			t.Errorf("got  %q, %v\nwant %q", got, err, expected)
		}
	}
}

func TestAnEditKeepsTheEncoding(t *testing.T) {
	h := newHome(t)
	for _, code := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)} {
		before, _ := code.NewEncoder().String("[export] # é\r\n")
		after, _ := code.NewEncoder().String("[export] # é\r\nprivate = true\r\n\r\n[network]\r\nallow = [\"new.example:443\"]\r\n")
		h.write(t, "conf/config.toml", before)
		must(t, Set(h.source(""), "export.private", "true"))
		must(t, AllowHost(h.source(""), newHost))
		want(t, h.saved(t), after)
	}
}

func TestEditsAtOnceAreAllKept(t *testing.T) {
	src := newHome(t).source("")
	var edits sync.WaitGroup
	for _, name := range guardedServices {
		edits.Go(func() {
			if err := errors.Join(Set(src, "guardrails."+name, "off"), AllowHost(src, flow.HostPattern{Host: name})); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	s, err := Load(src)
	must(t, err)
	want(t, []int{len(s.Rules.Modes), len(s.Rules.Allow)}, fmt.Sprint([]int{len(guardedServices), len(guardedServices)}))
}

func TestARefusedEditLeavesTheFileAlone(t *testing.T) {
	h := newHome(t)
	h.write(t, "etc/config.toml", "guardrails.default = 'block-destructive'\nnetwork.other_hosts = 'block'\nexport.private = false")
	h.write(t, "conf/config.toml", "# mine")
	src := h.source("shop")
	for i, c := range []struct{ got, expected error }{
		{Set(src, "guardrails.git", "off"), ErrFloor},
		{Set(src, "network.other_hosts", "ask"), ErrFloor},
		{Set(src, "export.private", "true"), ErrFloor},
		{AllowHost(src, newHost), ErrFloor},
		{Set(src, "guardrails.git", "ask\"\nx = \""), ErrChoice},
		{Set(src, "sandbox.env", ""), ErrChoice},
	} {
		if !errors.Is(c.got, c.expected) {
			t.Errorf("%d: got %v, want %v", i, c.got, c.expected)
		}
	}
	wantError(t, Set(h.source("a*"), "guardrails.git", "ask"), "wildcards are not expanded")
	wantError(t, Set(h.source("a\xff"), "guardrails.git", "ask"), "make the change by hand")
	want(t, h.saved(t), "# mine")
}

func TestEachValueIsGivenWithItsOriginAndWhatTheFloorLeaves(t *testing.T) {
	h := newHome(t)
	h.write(t, "etc/config.toml", "detect.on_detection = 'withhold'\nguardrails.aws = 'block-destructive'")
	h.write(t, "conf/config.toml", `flow.rule_of_two = "off"
		workspace."~/src".network.other_hosts = "block"
		workspace."~/src/gone".guardrails.git = "Read-Only"`)
	list, err := Inspect(h.source("src/gone"))
	must(t, err)
	got := map[string]string{}
	for _, s := range list {
		got[s.Key] = fmt.Sprintf("%s/%s/%s/%s/%v", s.Value, s.From, s.Own, s.Floor, s.Allowed)
	}
	want(t, got["detect.on_detection"], "withhold/floor//withhold/[withhold block]")
	want(t, got["detect.tool_results"], "true/default//true/[true]")
	want(t, got["guardrails.aws"], "ask and block-destructive/floor//block-destructive/[ask block-destructive read-only]")
	want(t, got["guardrails.git"], "read-only/workspace/read-only//[off ask block-destructive read-only]")
	want(t, got["network.other_hosts"], "block/workspace///[allow ask block]")
	want(t, got["flow.rule_of_two"], "off/user///[off ask block]")
	folders, err := Workspaces(h.source(""))
	must(t, err)
	want(t, folders, fmt.Sprint([]string{h.path("src"), h.path("src/gone")}))
}

// leaves lists the values of a file by their keys, as the TOML library reads them.
func leaves(t *testing.T, content string) map[string]any {
	var root map[string]any
	must(t, toml.Unmarshal([]byte(content), &root))
	all := map[string]any{}
	var walk func(prefix string, table map[string]any)
	walk = func(prefix string, table map[string]any) {
		for key, v := range table {
			if inner, ok := v.(map[string]any); ok {
				walk(prefix+key+".", inner)
			} else {
				all[prefix+key] = fmt.Sprint(v)
			}
		}
	}
	walk("", root)
	return all
}

func FuzzAnyFileThatLoadsCanBeEditedWithNothingElseChanged(f *testing.F) {
	f.Add(everySetting, uint8(0), uint8(1), true)
	for i, c := range layouts {
		f.Add(taken.ReplaceAllString(added.ReplaceAllString(c.text, ""), "$1"), uint8(7), uint8(i), c.workspace != "")
	}
	h := newHome(f)
	f.Fuzz(func(t *testing.T, content string, which, choice uint8, inShop bool) {
		src, d := h.source(map[bool]string{true: "shop"}[inShop]), dials()[int(which)%len(dials())]
		if strings.Contains(content, "extra_ca") || strings.Contains(content, "schema") {
			return // it would read whatever file the fuzzer names
		}
		before, err := loadText(src, []byte(content))
		if err != nil {
			return
		}
		value := append(d.choices, "")[int(choice)%(len(d.choices)+1)]
		edited, err := rewrite(src, []byte(content), setting(d, value))
		must(t, err)
		expected, key := leaves(t, content), strings.Join(append(before.scope(), d.key), ".")
		if expected[key] = value; value == "" {
			delete(expected, key)
		}
		if got := leaves(t, string(edited)); !reflect.DeepEqual(got, expected) || strings.Count(string(edited), "#") != strings.Count(content, "#") && d.key != "detect.model" {
			t.Errorf("%s = %q made %q", key, value, edited)
		}
	})
}
