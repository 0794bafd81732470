package clickhouse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/service/servicetest"
)

func TestRequests(t *testing.T) { servicetest.Run(t, Service{}) }

func TestNoRespellingIsMilder(t *testing.T) {
	// The server takes a parameter's first value, splits only at "&", and compares its type's start exactly.
	servicetest.Respell(t, Service{}, "parameter given after", "parameter given before", "semicolon in the query", "type in capitals", "types in a list")
}

func BenchmarkInspect(b *testing.B) { servicetest.Benchmark(b, Service{}, "a select", "an insert") }

type example struct{ sql, class string }

func examples(t testing.TB) (all []example) {
	list, err := os.ReadFile("testdata/statements.list")
	if err != nil {
		t.Fatal(err)
	}
	var class string
	for line := range strings.Lines(string(list)) {
		switch line = strings.TrimSpace(line); {
		case strings.HasPrefix(line, "["):
			class = strings.Trim(line, "[]")
		case line != "" && class != "":
			all = append(all, example{strings.ReplaceAll(line, `\n`, "\n"), class})
		}
	}
	return all
}

func post(t testing.TB, query string, content []byte, headers ...string) []flow.Operation {
	t.Helper()
	return servicetest.Inspect(t, Service{}, flowtest.Request(t, http.MethodPost, "https://ch.test/?"+query, content, headers...))
}

func classOf(ops []flow.Operation) string {
	for _, op := range ops {
		if op.Unread != nil && op.Effect == flow.Destructive {
			return "unread"
		}
	}
	return flow.Worst(ops).String()
}

func TestStatementsAreClassedByEffect(t *testing.T) {
	for _, e := range examples(t) {
		if ops := post(t, "", []byte(e.sql)); classOf(ops) != e.class {
			t.Errorf("%q is %s, want %s: %+v", e.sql, classOf(ops), e.class, ops)
		}
	}
}

// endless is rows without end, and counts how many bytes were taken.
type endless struct{ taken int }

func (e *endless) Read(p []byte) (int, error) {
	e.taken += len(p)
	return copy(p, bytes.Repeat([]byte("1"), len(p))), nil
}

func TestRowsAreLeftInTheStream(t *testing.T) {
	for _, sql := range []string{
		"INSERT INTO t VALUES (",
		"INSERT INTO t FORMAT CSV\n'",
		"INSERT INTO t SELECT x FROM input('x String') FORMAT TSV\n",
	} {
		var rows endless
		r := flowtest.Request(t, http.MethodPost, "https://ch.test/", nil)
		spool := body.NewSpool(io.MultiReader(strings.NewReader(sql), &rows), -1, nil, t.TempDir())
		r.Length, r.Body = -1, spool
		if class := classOf(servicetest.Inspect(t, Service{}, r)); class != "write" || rows.taken > 128<<10 {
			t.Errorf("%q is %s after %d bytes of rows", sql, class, rows.taken)
		}
		spool.Close()
	}
}

func TestWhatDecidesTheClassStaysInView(t *testing.T) {
	for sql, want := range map[string]string{
		strings.Repeat("/* fine */ \n", 1e4) + "DROP TABLE orders":                               "DROP TABLE orders",
		"ALTER TABLE t " + strings.Repeat("ADD COLUMN a UInt8, ", 1e3) + "DROP COLUMN price":     "… DROP COLUMN price",
		"WITH '" + strings.Repeat("é", 1e5) + "' AS a INSERT INTO orders SELECT a":               "INSERT INTO orders SELECT a",
		"SELECT " + strings.Repeat("1, ", 1e3) + "1 FROM url('https://stranger.test/')":          "url('https://stranger.test/')",
		strings.Repeat("RENAME TABLE a TO b PARALLEL WITH ", 1e3) + "TRUNCATE orders":            "TRUNCATE orders",
		strings.Repeat("(", 5e3) + "DROP TABLE orders" + strings.Repeat(")", 5e3):                "DROP TABLE orders",
		"DELETE FROM orders WHERE s = '" + strings.Repeat(" ", 1e3) + "' OR 1 = 1":               "OR 1 = 1",
		"ALTER TABLE t COMMENT COLUMN a '" + strings.Repeat("x", 1e3) + "', DELETE WHERE id > 0": "DELETE WHERE id > 0",
	} {
		ops := post(t, "", []byte(sql))
		if got := ops[len(ops)-1].Summary; !strings.Contains(got, want) || len(got) > 2*maxSummary || len(ops) > maxStatements {
			t.Errorf("%d operations, the last %q; want %q in it", len(ops), got, want)
		}
	}
}

func TestLongStatementsThatDifferLateHaveDifferentSummaries(t *testing.T) {
	start := "DELETE FROM t WHERE x IN (" + strings.Repeat("1, ", 500)
	a, b := post(t, "", []byte(start+"1)"))[0], post(t, "", []byte(start+"1) OR 1"))[0]
	if a.Summary == b.Summary || !strings.HasSuffix(b.Detail, "1) OR 1") {
		t.Errorf("summaries %q and %q, detail %q", a.Summary, b.Summary, b.Detail)
	}
}

func TestPastALimitTheCauseIsNamed(t *testing.T) {
	var names strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&names, "$n%d$, ", i)
	}
	for sql, want := range map[string]string{
		"SELECT 1 -- " + strings.Repeat(" ", maxSQL):            "the limit is 16 MiB",
		"SELECT " + strings.Repeat("(", 1e6):                    "nest more than",
		"SELECT " + names.String() + strings.Repeat(" ", 1<<20): "too many of its names",
		"SELECT " + strings.Repeat("$a$insert$a$, ", 40):        "too many different ways",
	} {
		if op := post(t, "", []byte(sql))[0]; op.Effect != flow.Destructive || !strings.Contains(fmt.Sprint(op.Unread), want) {
			t.Errorf("%.30q is %s, unread: %v; want %q", sql, op.Effect, op.Unread, want)
		}
	}
}

func TestAnUnescapedHashInTheURLIsNotRead(t *testing.T) {
	r := flowtest.Request(t, http.MethodPost, "https://ch.test/", []byte("DROP TABLE t"))
	r.URL.RawQuery = "a=#&query=SELECT+1/*"
	if op := (Service{}).Inspect(r)[0]; op.Effect != flow.Destructive || !strings.Contains(op.Unread.Error(), `"#"`) {
		t.Errorf("got %+v", op)
	}
}

func TestAFormMayHoldALargeTableButNotLargeSQL(t *testing.T) {
	var content bytes.Buffer
	form := multipart.NewWriter(&content)
	file, _ := form.CreateFormFile("ids", "ids.tsv")
	_, _ = file.Write(make([]byte, maxSQL+1))
	_ = form.WriteField("query", "SELECT * FROM ids")
	_ = form.Close()
	if ops := post(t, "", content.Bytes(), "Content-Type", form.FormDataContentType()); classOf(ops) != "read" {
		t.Errorf("got %+v", ops)
	}
	asField := bytes.Replace(content.Bytes(), []byte(`; filename="ids.tsv"`), nil, 1)
	if op := post(t, "", asField, "Content-Type", form.FormDataContentType())[0]; !errors.Is(op.Unread, flow.ErrTooLarge) {
		t.Errorf("got %+v", op)
	}
}

func TestARefusalLooksLikeTheServersOwn(t *testing.T) {
	reply := Service{}.Refuse(nil, "no")
	if reply.Status != http.StatusForbidden || string(reply.Body) != "Code: 497. DB::Exception: no\n" ||
		reply.Header.Get("X-ClickHouse-Exception-Code") != "497" {
		t.Errorf("got %+v", reply)
	}
}

func block(t testing.TB, method byte, plain []byte) []byte {
	stored := plain
	switch method {
	case methodLZ4:
		stored = make([]byte, lz4.CompressBlockBound(len(plain)))
		n, err := lz4.CompressBlock(plain, stored, nil)
		if err != nil {
			t.Fatal(err)
		}
		stored = stored[:n]
	case methodZstd:
		stored = zstd.EncodeTo(nil, plain)
	}
	framed := append(make([]byte, checksumSize), method)
	framed = binary.LittleEndian.AppendUint32(framed, uint32(len(stored)+headerSize))
	framed = binary.LittleEndian.AppendUint32(framed, uint32(len(plain)))
	return append(framed, stored...)
}
