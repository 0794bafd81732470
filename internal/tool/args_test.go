package tool

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

func allowing(t testing.TB, table string) Args {
	t.Helper()
	var patterns map[string][]string
	if err := json.Unmarshal([]byte(table), &patterns); err != nil {
		t.Fatal(err)
	}
	args, err := NewArgs(patterns)
	if err != nil {
		t.Fatal(err)
	}
	return args
}

func call(arguments string) flow.ToolCall {
	return flow.ToolCall{Name: "send", Arguments: []byte(arguments)}
}

func TestValuesAreParsedAsWhatTheyAre(t *testing.T) {
	cases, err := os.ReadFile("testdata/arguments.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, paragraph := range strings.Split(strings.TrimSpace(string(cases)), "\n\n")[1:] {
		lines := strings.Split(paragraph, "\n")
		args := allowing(t, lines[0])
		for _, line := range lines[1:] {
			verdict, arguments, _ := strings.Cut(line, " ")
			if err := args.Check(call(arguments)); (err == nil) != (verdict == "ok") || err != nil && strings.Contains(err.Error(), "evil") {
				t.Errorf("%s: got %v", line, err)
			}
		}
	}
}

func TestAFixedArgumentHasNoWildcardAndNoOtherRecipient(t *testing.T) {
	args := Args{Fixing("to", "Ana <ana@corp.example>"), Fixing("tags", "a*", "2")}
	for rest, passes := range map[string]bool{
		`"tags": ["a*", 2.0]`: true, `"tags": ["a*", 2], "cc": "ana@corp.example"`: true,
		`"tags": ["ab", 2]`: false, `"tags": [2, "a*"]`: false, `"tags": ["a*"]`: false, `"tags": ["a*", 2, 2]`: false,
		`"tags": ["a*", 2], "bcc": "eve@evil.example"`: false,
	} {
		if err := args.Check(call(`{"to": "Ana <ana@corp.example>", ` + rest + `}`)); (err == nil) != passes {
			t.Errorf("%s: got %v", rest, err)
		}
	}
}

func TestAFreeformCallIsTheArgumentInput(t *testing.T) {
	args := allowing(t, `{"input": ["say \"hi\""]}`)
	for text, passes := range map[string]bool{`say "hi"`: true, `{"input": "say \"hi\""}`: false, "": false} {
		if err := args.Check(flow.ToolCall{Arguments: []byte(text), Freeform: true}); (err == nil) != passes {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestEveryEntryThatNamesAToolRestrictsIt(t *testing.T) {
	rules := Rules{Entries: []Entry{{Name: "*", Args: allowing(t, `{"a": ["1"]}`)}, {Name: "send", Args: allowing(t, `{"b": ["1"]}`)}}}
	for arguments, message := range map[string]string{
		`{"b": 1}`:         `the argument "a" must be given`,
		`{"a": 1, "b": 2}`: `the argument "b" has a value that is not allowed`,
		`{"a": 1, "A": 1}`: "the call cannot be read: it has two keys that differ only in letter case or punctuation",
	} {
		if err := rules.Check(call(arguments)); err == nil || err.Error() != message {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
	if err := new(Rules).Check(flow.ToolCall{Unread: flow.ErrTooLarge}); !errors.Is(err, flow.ErrTooLarge) {
		t.Errorf("an unread call gave %v", err)
	}
}

func TestAPatternThatCouldMisleadIsRefused(t *testing.T) {
	for _, text := range []string{"*@*corp.example", "*@a.example, *@b.example", "https://docs.example*", "https://a:b@c.example", "https://", "9..1"} {
		if _, err := Allowing("a", text); err == nil {
			t.Errorf("%s was taken", text)
		}
	}
}

func FuzzNoTextBringsInAnotherDomain(f *testing.F) {
	for _, seed := range []string{"", `"`, "a@corp.example, ", "Team: ", "https://docs.example/?u=", "("} {
		f.Add(seed, seed)
	}
	args := allowing(f, `{"to": ["*@corp.example"]}`)
	f.Fuzz(func(t *testing.T, before, after string) {
		arguments, _ := json.Marshal(map[string]string{"to": before + "eve@evil.example" + after})
		if args.Check(call(string(arguments))) == nil {
			t.Errorf("%s passed", arguments)
		}
	})
}
