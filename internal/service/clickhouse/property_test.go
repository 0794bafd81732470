package clickhouse

import (
	"bytes"
	"math/rand/v2"
	"mime/multipart"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"drawbar/internal/flow"
	"drawbar/internal/service/servicetest"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func pieces(random *rand.Rand, text string) (all []string) {
	for text != "" {
		n := 1 + random.IntN(len(text))
		all, text = append(all, text[:n]), text[n:]
	}
	return all
}

func TestHowTheSQLTravelsDoesNotChangeItsClass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, e := range examples(t) {
		var blocks []byte
		for _, piece := range pieces(random, e.sql) {
			blocks = append(blocks, block(t, pick[byte](random, methodNone, methodLZ4, methodZstd), []byte(piece))...)
		}
		var content bytes.Buffer
		form := multipart.NewWriter(&content)
		for _, piece := range pieces(random, e.sql) {
			// Of a size that puts the next boundary near the edge of a buffer.
			file, _ := form.CreateFormFile("rows", "rows.tsv")
			_, _ = file.Write(bytes.Repeat([]byte("-"), 4000+random.IntN(100)))
			_ = form.WriteField("query", piece)
		}
		_ = form.Close()
		for way, ops := range map[string][]flow.Operation{
			"the URL": post(t, "query="+url.QueryEscape(e.sql), nil),
			"blocks":  post(t, "decompress=1", blocks),
			"a form":  post(t, "", content.Bytes(), "Content-Type", form.FormDataContentType()),
		} {
			if classOf(ops) != e.class {
				t.Errorf("%q in %s is %s, want %s: %+v", e.sql, way, classOf(ops), e.class, ops)
			}
		}
	}
}

func TestBlanksBetweenTokensDoNotChangeTheClass(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, e := range examples(t) {
		if e.class == "unread" || strings.Contains(e.sql, "/*") || strings.Contains(e.sql, "$") {
			continue // these rest on where the blanks are
		}
		for range 10 {
			var padded strings.Builder
			l := lexer{text: &text{kept: []byte(e.sql)}, reading: current}
			for tok := l.next(); tok.kind != nothing; tok = l.next() {
				padded.WriteString(pick(random, " ", "\r\n", "\u2003", "\uFEFF", " /* DROP '; */", " -- \"SELECT\n", " # `\n", " //\n"))
				padded.WriteString(e.sql[tok.start:tok.end])
			}
			if got := classOf(post(t, "", []byte(padded.String()))); got != e.class {
				t.Fatalf("%q is %s, want %s", &padded, got, e.class)
			}
		}
	}
}

func FuzzSQL(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		whole := classify(&text{kept: []byte(sql)}, false)
		dripped := classify(&text{rest: iotest.OneByteReader(strings.NewReader(sql))}, false)
		if !reflect.DeepEqual(whole, dripped) {
			t.Fatalf("read whole it is %+v, and byte by byte %+v", whole, dripped)
		}
		post(t, "", []byte(sql))
		// Only an insert's rows may swallow what follows.
		if !strings.Contains(strings.ToUpper(sql), "INSERT") {
			if ops := post(t, "", []byte(sql+"\n; DROP TABLE t")); flow.Worst(ops) != flow.Destructive {
				t.Fatalf("a drop after it is lost: %+v", ops)
			}
		}
	})
}

// FuzzRequest reaches the readers of URLs, forms and compressed blocks.
func FuzzRequest(f *testing.F) { servicetest.Fuzz(f, Service{}, nil) }
