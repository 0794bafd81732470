package elastic_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/elastic"
	"drawbar/internal/service/servicetest"
)

func inspect(t *testing.T, path, body string, headers ...string) flow.Operation {
	t.Helper()
	return servicetest.Inspect(t, elastic.Service{}, flowtest.Request(t, "POST", "https://search.test"+path, []byte(body), headers...))[0]
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func TestCases(t *testing.T) { servicetest.Run(t, elastic.Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	// The servers' route table compares whole segments, in their case.
	servicetest.Respell(t, elastic.Service{}, "path in capitals", "path parameter")
}

func TestBulkCountsDeletesAndNeverTakesADocumentForOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	long := `{"delete":"` + strings.Repeat("x", 9000) + `"}`
	for range 500 {
		var body strings.Builder
		end, deletes := pick(random, "\n", "\r\n"), 0
		for range random.IntN(8) {
			body.WriteString(pick(random, "", "", end, " "+end))
			switch random.IntN(5) {
			case 0:
				deletes++
				body.WriteString(pick(random, `{"delete":{}}`, ` { "d\u0065lete" : {"_id":"index"} }`) + end)
			case 1:
				body.WriteString(`{"update":{}}` + end + pick(random, `{"doc":`+long+`}`, `{"script":"ctx._source.n++"}`) + end)
			default:
				body.WriteString(pick(random, `{"index":{}}`, `{"create":{}}`) + end + pick(random, "", `{"delete":{}}`, `{"index":{}}`, long) + end)
			}
		}
		op, want := inspect(t, "/logs/_bulk", body.String()), flow.Write
		if deletes > 0 {
			want = flow.Destructive
		}
		if op.Effect != want || op.Unread != nil || deletes > 0 && !strings.Contains(op.Summary, fmt.Sprintf(": delete %d doc", deletes)) {
			t.Fatalf("%q has %d deletes, but is %q, %v", body.String(), deletes, op.Summary, op.Unread)
		}
	}
}

func TestADeletionIsFoundWhateverSurroundsItInAScript(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	harmless := func() string {
		return pick(random, "", "ctx._source.op = 1;", "ctx ['_id'];", "ctx.op = 'noop';", "def context = '/*';", "ctx?._source.metadata.op++;")
	}
	for range 500 {
		before, after := harmless()+harmless(), harmless()
		deletion := pick(random, "ctx.op='delete';", "ctx/**/.op=x;", "f(ctx);", "ctx['o'+'p']=x;", "getCtx().op=x;", "ctx._sources;",
			"ctx.op='noop'"+strings.Repeat(" ", random.IntN(600))+".substring(4)+x;")
		for source, want := range map[string]flow.Effect{before + after: flow.Write, before + deletion + after: flow.Destructive} {
			if op := inspect(t, "/logs/_update/1", fmt.Sprintf(`{"script":%q}`, source)); op.Effect != want {
				t.Fatalf("%q is %v", source, op.Effect)
			}
		}
	}
}

func TestNoLeadInMakesASQLDeleteARead(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		var text string
		for range random.IntN(5) {
			text += pick(random, " ", "(", "/* select */", "/* /* */ select */", "-- select\n", "-- x\r", "# select\n", "select 1;", "/*! ")
		}
		text += pick(random, "DELETE", "delete") + " from logs\nselect"
		if op := inspect(t, "/_plugins/_sql", fmt.Sprintf(`{"query":%q}`, text)); op.Effect != flow.Destructive {
			t.Fatalf("%q is %v", text, op.Effect)
		}
	}
}

func TestBulkNamesOnlyAFewIndices(t *testing.T) {
	var body strings.Builder
	for n := range 1000 {
		fmt.Fprintf(&body, `{"delete":{"_index":"i%d"}}`+"\n", n)
	}
	const want = "POST /_bulk: delete 1000 documents in i0, i1, i2, i3, i4 and other indices"
	if op := inspect(t, "/_bulk", body.String()); op.Summary != want {
		t.Errorf("got %q", op.Summary)
	}
}

// A stream is a body with one document of the given size, and then a delete.
type stream struct {
	flow.Body
	size int64
}

type spaces struct{}

var blank = bytes.Repeat([]byte(" "), 1<<16)

func (spaces) Read(p []byte) (int, error) { return copy(p, blank), nil }

func (s stream) Open() (io.ReadCloser, error) {
	return io.NopCloser(io.MultiReader(
		strings.NewReader(`{"index":{}}`+"\n"), io.LimitReader(spaces{}, s.size), strings.NewReader("\n"+`{"delete":{}}`+"\n"))), nil
}

func TestBulkIsStreamedInLittleMemoryUpToItsLimit(t *testing.T) {
	r := flowtest.Request(t, "POST", "https://search.test/logs/_bulk", nil)
	r.Length, r.Body = -1, stream{size: 200 << 20}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	op := elastic.Service{}.Inspect(r)[0]
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 16<<20 || !strings.Contains(op.Summary, "delete 1 document") {
		t.Errorf("got %q with %d bytes", op.Summary, used)
	}

	r.Body = stream{size: 1 << 40}
	if op := (elastic.Service{}).Inspect(r)[0]; op.Effect != flow.Destructive || !errors.Is(op.Unread, flow.ErrTooLarge) {
		t.Errorf("got %v, %v", op.Effect, op.Unread)
	}
}

func TestABulkBodyCutShortIsUnread(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, `{"index":{}}`+"\n{}\n")
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	if op := inspect(t, "/logs/_bulk", zipped.String(), "Content-Encoding", "gzip"); op.Effect != flow.Destructive || op.Unread == nil {
		t.Errorf("got %+v", op)
	}
}

func TestPastALimitACallTakesTheWorstOfItsRoute(t *testing.T) {
	huge := "{}" + strings.Repeat(" ", 16<<20)
	for _, op := range []flow.Operation{
		inspect(t, "/_aliases", huge),
		inspect(t, "/_aliases", huge[:2<<20], "Content-Type", "application/yaml"),
		inspect(t, "/_bulk", `{"update":{}}`+"\n"+huge),
		inspect(t, strings.Repeat("/_a", 40), ""),
	} {
		if op.Effect != flow.Destructive || !errors.Is(op.Unread, flow.ErrTooLarge) {
			t.Errorf("%s: %v, %v", op.Summary, op.Effect, op.Unread)
		}
	}
	if op := inspect(t, "/logs/_doc", huge); op.Effect != flow.Write || op.Unread != nil {
		t.Errorf("%s: %v, %v", op.Summary, op.Effect, op.Unread)
	}
}

func TestRefusalHasARootCause(t *testing.T) {
	const cause = `"reason":"no","type":"security_exception"`
	reply := elastic.Service{}.Refuse(nil, "no")
	if reply.Status != http.StatusForbidden || !strings.Contains(string(reply.Body), `"root_cause":[{`+cause+`}]`) {
		t.Errorf("got %d %s", reply.Status, reply.Body)
	}
}

func FuzzInspect(f *testing.F) {
	servicetest.Fuzz(f, elastic.Service{}, func(t *testing.T, r *flow.Request, ops []flow.Operation) {
		if (r.Method == http.MethodPut || r.Method == http.MethodPatch) && ops[0].Effect == flow.Read {
			t.Errorf("%s is %+v", r.Line(), ops[0])
		}
	})
}

func BenchmarkInspect(b *testing.B) {
	servicetest.Benchmark(b, elastic.Service{}, "search", "index a document", "a small bulk", "a script that counts",
		"remove an index through aliases", "SQL that reads")
}

func BenchmarkMatchMiss(b *testing.B) {
	r := flowtest.Request(b, "POST", "https://api.example.test/v1/messages", nil, "User-Agent", "curl/8", "Accept", "*/*")
	for b.Loop() {
		elastic.Service{}.Match(r)
	}
}

func TestABulkBodyOfTooManyLinesNamesTheLimit(t *testing.T) {
	op := inspect(t, "/_bulk", strings.Repeat("\n", 20_000_001))
	if op.Effect != flow.Destructive || op.Unread == nil || !strings.Contains(op.Unread.Error(), "20000000 lines") {
		t.Errorf("got %v, %v", op.Effect, op.Unread)
	}
}
