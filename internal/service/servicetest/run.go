package servicetest

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
)

// Run runs each case in testdata/*.txt as a subtest.
func Run(t *testing.T, service flow.Service) {
	t.Helper()
	for _, c := range load(t) {
		t.Run(c.name, func(t *testing.T) {
			r := c.request(t)
			if got := service.Match(r); c.match != nil && got != *c.match {
				t.Errorf("%s: Match = %d, want %d", c.place, got, *c.match)
			}
			if ops := Inspect(t, service, r); len(c.want) > 0 {
				for _, fault := range c.faults(ops) {
					t.Errorf("%s: %s", c.place, fault)
				}
			}
		})
	}
}

// Inspect returns r's operations, having checked what every service owes: there
// is at least one, each has a summary, none that is unread is a read, a second
// look gives the same, and a refusal holds its message.
func Inspect(t testing.TB, service flow.Service, r *flow.Request) []flow.Operation {
	t.Helper()
	ops := service.Inspect(r)
	if len(ops) == 0 {
		t.Fatalf("%s has no operation", r.Line())
	}
	for _, op := range ops {
		if op.Summary == "" || op.Unread != nil && op.Effect == flow.Read {
			t.Fatalf("%s has no summary, or is an unread read: %+v", r.Line(), op)
		}
	}
	same := func(a, b flow.Operation) bool {
		return a.Effect == b.Effect && a.Summary == b.Summary && a.Scope == b.Scope && a.Detail == b.Detail
	}
	if again := service.Inspect(r); !slices.EqualFunc(ops, again, same) {
		t.Fatalf("%s is %+v, and then %+v", r.Line(), ops, again)
	}
	if reply := service.Refuse(r, "not today"); r.Method != http.MethodHead && !strings.Contains(string(reply.Body), "not today") {
		t.Fatalf("the refusal of %s lacks its message: %q", r.Line(), reply.Body)
	}
	return ops
}

// Fuzz runs [Inspect] on requests grown from the cases, and then check, if it is not nil.
func Fuzz(f *testing.F, service flow.Service, check func(*testing.T, *flow.Request, []flow.Operation)) {
	f.Helper()
	for _, c := range load(f) {
		f.Add(c.method, c.url, strings.Join(c.headers, "\n"), c.body)
	}
	f.Fuzz(func(t *testing.T, method, rawURL, headers string, body []byte) {
		u, err := url.Parse(rawURL)
		if err == nil {
			_, err = flow.TargetOf(u)
		}
		if err != nil {
			return // no transport makes such a request
		}
		r := flowtest.Request(t, method, rawURL, body, strings.Split(headers, "\n")...)
		service.Match(r)
		if ops := Inspect(t, service, r); check != nil {
			check(t, r, ops)
		}
	})
}

// Benchmark times Match and Inspect on the named cases. The body is already in memory.
func Benchmark(b *testing.B, service flow.Service, names ...string) {
	b.Helper()
	cases := load(b)
	for _, name := range names {
		i := slices.IndexFunc(cases, func(c testCase) bool { return c.name == name })
		if i < 0 {
			b.Fatalf("no case is named %q", name)
		}
		b.Run(name, func(b *testing.B) {
			r := cases[i].request(b)
			b.ReportAllocs()
			for b.Loop() {
				service.Match(r)
				service.Inspect(r)
			}
		})
	}
}

func load(t testing.TB) []testCase {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join("testdata", "*.txt")) // fails only on a bad pattern
	var all []testCase
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		cases, err := parse(file, string(text))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, cases...)
	}
	if len(all) == 0 {
		t.Fatal("testdata/*.txt holds no case")
	}
	return all
}

func (c testCase) request(t testing.TB) *flow.Request {
	t.Helper()
	return flowtest.Request(t, c.method, c.url, c.body, c.headers...)
}

func (c testCase) faults(ops []flow.Operation) []string {
	var got, want []string
	for _, op := range ops {
		got = append(got, op.Effect.String()+": "+op.Summary)
	}
	for _, e := range c.want {
		want = append(want, e.effect+": "+e.summary)
	}
	if !slices.Equal(got, want) {
		return []string{fmt.Sprintf("got\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))}
	}
	var faults []string
	for i, e := range c.want {
		faults = append(faults, e.faults(ops[i])...)
	}
	return faults
}

func (e expectation) faults(op flow.Operation) (faults []string) {
	if e.scope != nil && op.Scope != *e.scope {
		faults = append(faults, fmt.Sprintf("scope is %q, want %q", op.Scope, *e.scope))
	}
	var unread string
	if op.Unread != nil {
		unread = op.Unread.Error()
	}
	if (unread == "") != (e.unread == "") || !strings.Contains(unread, e.unread) {
		faults = append(faults, fmt.Sprintf("unread is %q, want %q", unread, e.unread))
	}
	for _, part := range e.details {
		if !strings.Contains(op.Detail, part) {
			faults = append(faults, fmt.Sprintf("detail lacks %q:\n%s", part, op.Detail))
		}
	}
	for _, part := range e.hidden {
		if shown := op.Summary + "\n" + op.Detail + "\n" + unread; strings.Contains(shown, part) {
			faults = append(faults, fmt.Sprintf("%q is shown:\n%s", part, shown))
		}
	}
	return faults
}
