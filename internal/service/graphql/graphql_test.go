package graphql_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"drawbar/internal/flowtest"
	"drawbar/internal/service/graphql"
)

const (
	jsonType = "application/json"
	formType = "application/x-www-form-urlencoded"
)

// read spells the fields as "mutation a map[x:1]; query b", or the error as "error: …".
func read(t *testing.T, query, contentType, body string) string {
	t.Helper()
	fields, err := graphql.Fields(flowtest.Request(t, "POST", "https://api.test/graphql"+query, []byte(body), "Content-Type", contentType))
	if err != nil {
		return "error: " + err.Error()
	}
	var all []string
	for _, field := range fields {
		all = append(all, strings.TrimSuffix(fmt.Sprintf("%s %s %v", field.Kind, field.Name, field.Arguments), " map[]"))
	}
	return strings.Join(all, "; ")
}

func asJSON(document string) string {
	body, _ := json.Marshal(map[string]string{"query": document})
	return string(body)
}

func matches(got, want string) bool {
	part, failure := strings.CutPrefix(want, "error: ")
	return got == want || failure && strings.HasPrefix(got, "error: ") && strings.Contains(got, part)
}

var requests = []struct{ name, query, contentType, body, want string }{
	{"JSON", "", jsonType, `{"query":"{a}","variables":null,"operationName":null}`, "query a"},
	{"JSON as curl -d labels it", "", formType, `{"query":"{a(x:\"5%;\")}"}`, "query a map[x:5%;]"},
	{"a batch", "", jsonType, `[{"query":"{a}"},{"query":"mutation{b}"}]`, "query a; mutation b"},
	{"a form", "", formType, `query=mutation{a(x:$v)}&variables={"v":1}`, "mutation a map[x:1]"},
	{"a bare document", "", "application/graphql", "mutation{a}", "mutation a"},
	{"the URL", "?query=mutation{a}", "", "", "mutation a"},
	{"variables in a string", "", jsonType, `{"query":"{a(x:$v)}","variables":"{\"v\":true}"}`, "query a map[x:true]"},
	{"null overrides a default", "", jsonType, `{"query":"query($v:Int=1){a(x:$v)}","variables":{"v":null}}`, "query a map[x:<nil>]"},
	{"the named operation", "", jsonType, `{"query":"query A{a} mutation B{b}","operationName":"B"}`, "mutation b"},
	{"a name that picks none", "", jsonType, `{"query":"query A{a} mutation B{b}","operationName":"a"}`, "query a; mutation b"},
	{"a name that picks two", "", jsonType, `{"query":"query A{a} mutation A{b}","operationName":"A"}`, "query a; mutation b"},
	{"a key in another case", "", jsonType, `{"query":"mutation{a}","Query":"{b}"}`, "mutation a"},
	{"a repeated key", "", jsonType, `{"query":"mutation{a}","query":"{b}"}`, "error: duplicate"},
	{"a repeated parameter", "", formType, "query={a}&query=mutation{b}", "error: one each"},
	{"nested parameters", "", formType, "query=mutation{a(x:$v)}&variables[v]=1", "error: one each"},
	{"the URL and the body", "?operationName=B", jsonType, `{"query":"query A{a} mutation B{b}","operationName":"A"}`, "error: both"},
	{"JSON that is also a form", "", formType, `{"query":"{a}","x":"&query=mutation{b}&"}`, "error: both"},
	{"a stored query", "", jsonType, `{"id":"5f3a"}`, "error: no operation"},
	{"an empty batch", "", jsonType, `[]`, "error: no field"},
}

func TestEveryFormOfRequestIsRead(t *testing.T) {
	for _, c := range requests {
		if got := read(t, c.query, c.contentType, c.body); !matches(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

var documents = []struct{ name, document, want string }{
	{"literals", `{a(x:{y:[1,2.5,"s",E,null,false,"""b"""]})}`, "query a map[x:map[y:[1 2.5 s E <nil> false b]]]"},
	{"a BOM, CRLF and comments", "\uFEFF# mutation{b}\r\n{a}\r\n", "query a"},
	{"a skipped field", "mutation{a @skip(if:true)}", "mutation a"},
	{"a cycle", "mutation{...f} fragment f on M{a ...f}", "mutation a"},
	{"an unused fragment", "{a} fragment f on M{b}", "query a"},
	{"a missing fragment", "{...f}", "error: not defined"},
	{"a repeated fragment", "{...f} fragment f on M{a} fragment f on M{b}", "error: twice"},
	{"a repeated argument", "mutation{a(x:{force:true,force:false})}", "error: twice"},
	{"a repeated variable", "mutation($v:B=true,$v:B=false){a(x:$v)}", "error: twice"},
	{"a lone carriage return", "#\r{a}", "error: carriage return"},
	{"block strings that touch", `{a(x:["""b""""""c"""])}`, "error: four quotes"},
	{"text after the end", "{a} 'b", "error: parse"},
}

func TestDocumentsGiveTheirTopLevelFields(t *testing.T) {
	for _, c := range documents {
		if got := read(t, "", jsonType, asJSON(c.document)); !matches(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCostIsBounded(t *testing.T) {
	doubling := "mutation{...f0} fragment f64 on M{a}"
	for i := range 64 {
		doubling += fmt.Sprintf(" fragment f%d on M{...f%d ...f%[2]d}", i, i+1)
	}
	for document, want := range map[string]string{
		doubling: "mutation a",
		strings.Repeat("{a", 2000) + strings.Repeat("}", 2000):                                    "error: nesting depth",
		"{a{" + strings.Repeat("b ", 100_000) + "}}":                                              "error: token limit",
		"{" + strings.Repeat("a ", 1001) + "}":                                                    "error: top-level fields",
		`query($v:S="` + strings.Repeat("x", 1<<20) + `"){` + strings.Repeat("a(x:$v)", 40) + "}": "error: expands",
	} {
		if got := read(t, "", jsonType, asJSON(document)); !matches(got, want) {
			t.Errorf("%.30s: got %.200q, want %q", document, got, want)
		}
	}
}

// A disguiser writes fields behind aliases, fragments, comments and strings.
type disguiser struct {
	*rand.Rand
	fragments []string
}

func (d *disguiser) pick(from ...string) string { return from[d.IntN(len(from))] }

func (d *disguiser) selection(name string) string {
	gap := d.pick(" ", ",", "\r\n", "\t", " # } decoy {\n")
	switch d.IntN(4) {
	case 0:
		return "..." + d.pick("", " on Mutation") + "{" + gap + d.selection(name) + "}"
	case 1:
		inner := d.selection(name)
		fragment := fmt.Sprint("f", len(d.fragments))
		d.fragments = append(d.fragments, "fragment "+fragment+" on Mutation{"+inner+"}")
		return "..." + fragment + gap
	}
	return d.pick("", "decoy:", "query :") + name + gap +
		d.pick("", "{decoy}", `{b(x:"} decoy \" {")}`, `{b(x:""" } \""" decoy # """)}`) + gap
}

func TestNoDisguiseHidesOrAddsAField(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1000 {
		d := disguiser{Rand: random}
		var selections, want []string
		for range 1 + d.IntN(4) {
			name := d.pick("deleteRef", "query", "mutation", "fragment", "a")
			selections, want = append(selections, d.selection(name)), append(want, "mutation "+name)
		}
		parts := slices.Insert(d.fragments, d.IntN(len(d.fragments)+1), "mutation query{"+strings.Join(selections, " ")+"}")
		document := strings.Join(parts, "\n")
		if got := read(t, "", jsonType, asJSON(document)); got != strings.Join(want, "; ") {
			t.Fatalf("%s\ngot %q, want %q", document, got, want)
		}
	}
}

func FuzzFields(f *testing.F) {
	for _, c := range requests {
		f.Add(c.contentType, c.body)
	}
	for _, c := range documents {
		f.Add("application/graphql", c.document)
	}
	f.Fuzz(func(t *testing.T, contentType, body string) {
		if read(t, "", contentType, body) == "" {
			t.Fatal("neither a field nor an error")
		}
		// Whatever comes before it, a mutation is seen. The first of these may finish a fragment.
		got := read(t, "", jsonType, asJSON(body+"\nmutation{first} mutation{last}"))
		if !strings.HasPrefix(got, "error: ") && !strings.HasSuffix(got, " last") {
			t.Fatalf("got %q", got)
		}
	})
}
