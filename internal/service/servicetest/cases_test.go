package servicetest

import (
	"errors"
	"strings"
	"testing"

	"drawbar/internal/flow"
)

const sample = `# A comment.
=== one
POST https://a.test/x
Test-Body: quoted
Accept: */*

"a\x00"
"b"
---
write: make x
  scope: s
  detail: shown
  hides: secret
`

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	for _, text := range []string{sample, "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"), strings.TrimSpace(sample)} {
		cases, err := parse("f", text)
		if err != nil || len(cases) != 1 {
			t.Fatalf("got %+v, %v", cases, err)
		}
		c := cases[0]
		if c.place != "f:2" || string(c.body) != "a\x00b" || strings.Join(c.headers, " ") != "Accept */*" || c.want[0].hidden[0] != "secret" {
			t.Errorf("got %+v", c)
		}
	}
}

func TestEachWrongFactIsAFault(t *testing.T) {
	cases, err := parse("f", sample)
	if err != nil {
		t.Fatal(err)
	}
	right := flow.Operation{Effect: flow.Write, Summary: "make x", Scope: "s", Detail: "is shown"}
	if faults := cases[0].faults([]flow.Operation{right}); len(faults) > 0 {
		t.Errorf("the right operation has faults: %q", faults)
	}
	for _, spoil := range []func(*flow.Operation){
		func(op *flow.Operation) { op.Effect = flow.Read },
		func(op *flow.Operation) { op.Summary = "make y" },
		func(op *flow.Operation) { op.Scope = "" },
		func(op *flow.Operation) { op.Detail = "" },
		func(op *flow.Operation) { op.Detail += " secret" },
		func(op *flow.Operation) { op.Unread = errors.New("cut short") },
	} {
		op := right
		if spoil(&op); len(cases[0].faults([]flow.Operation{op})) != 1 {
			t.Errorf("%+v has no fault", op)
		}
	}
}

func TestAMistypedCaseNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"=== two\nGET https://a.test/\nread: x\n":          `f:14: the case has no line "---"`,
		"=== two\nGET https://a.test/\n---\n":              "f:14: the case expects nothing",
		"=== two\nGET https://a.test/\n---\nraed: x\n":     `f:14: "raed" is not`,
		"=== two\nGET https://a.test/\n{}\n---\nread: x\n": `f:14: "{}" is not a header`,
	} {
		if _, err := parse("f", sample+text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
