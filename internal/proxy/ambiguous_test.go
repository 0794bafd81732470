package proxy

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

// echo shows all that a server could go by.
func echo(w http.ResponseWriter, r *http.Request) {
	content, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, "cut short", http.StatusTeapot)
		return
	}
	describe(w, r)
	fmt.Fprintf(w, "body %q", content)
}

func TestHTTP1ThatCanBeReadInTwoWaysIsRefusedOrSentInOne(t *testing.T) {
	r := newRig(t, "", echo)
	const start, chunks = "POST /a HTTP/1.1\r\nHost: a.example\r\n", "\r\n\r\n2\r\nhi\r\n0\r\n\r\n"
	for _, c := range []struct {
		name, request string
		status        int
		has, lacks    string
	}{
		{"two hosts", start + "Host: b.example\r\n\r\n", 400, "", ""},
		{"another host in the URL", "GET http://b.example/ HTTP/1.1\r\nHost: a.example\r\n\r\n", 400, "is not a.example", ""},
		{"another host beside the URL", "GET http://a.example/ HTTP/1.1\r\nHost: b.example\r\n\r\n", 200, "a.example /", "b.example"},
		{"two lengths", start + "Content-Length: 1\r\nContent-Length: 2\r\n\r\nhi", 400, "", ""},
		{"a signed length", start + "Content-Length: +2\r\n\r\nhi", 400, "", ""},
		{"a length beside chunks", start + "Content-Length: 1\r\nTransfer-Encoding: chunked" + chunks, 200, `body "hi"`, "Content-Length: 1"},
		{"two transfer codings", start + "Transfer-Encoding: gzip, chunked" + chunks, 501, "", ""},
		{"a space before the colon", start + "Transfer-Encoding : chunked" + chunks, 400, "", ""},
		{"a folded header", start + "X-A: b\r\n X-HTTP-Method-Override: DELETE\r\n\r\n", 200, "X-A: b X-HTTP", ""},
		{"a bare CR in a header", start + "X-A: b\rX-B: c\r\n\r\n", 400, "", ""},
		{"a header that Connection drops", start + "Connection: Content-Type\r\nContent-Type: a/b\r\n\r\n", 200, "", "a/b"},
		{"a fragment in the query", "GET /a?b#&dryRun=All HTTP/1.1\r\nHost: a.example\r\n\r\n", 200, "/a?b%23&dryRun=All", ""},
		{"a fragment or backslash in the path", "GET /a#/b\\c HTTP/1.1\r\nHost: a.example\r\n\r\n", 200, "/a%23/b%5Cc", ""},
		{"headers past the limit", start + "X-A: " + strings.Repeat("a", maxHeaderBytes+8<<10) + "\r\n\r\n", 431, "", ""},
	} {
		status, got := r.exchange(r.tunnel("a.example:80"), c.request)
		if status != c.status || !strings.Contains(got, c.has) || c.lacks != "" && strings.Contains(got, c.lacks) {
			t.Errorf("%s: got %d %q", c.name, status, got)
		}
	}
}

// frames sends one request as HTTP/2, with fields that no library would. It returns "reset" if that is the answer.
func (r *rig) frames(content string, fields ...string) string {
	r.Helper()
	conn := tls.Client(r.tunnel("a.example:443"), &tls.Config{RootCAs: r.roots, ServerName: "a.example", NextProtos: []string{"h2"}})
	var block, sent bytes.Buffer
	encoder, framer := hpack.NewEncoder(&block), http2.NewFramer(&sent, conn)
	for _, field := range append([]string{":method POST", ":scheme https"}, fields...) {
		name, value, _ := strings.Cut(field, " ")
		_ = encoder.WriteField(hpack.HeaderField{Name: name, Value: value}) // buffers take anything
	}
	sent.WriteString(http2.ClientPreface)
	_ = framer.WriteSettings()
	_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: block.Bytes(), EndHeaders: true})
	_ = framer.WriteData(1, true, []byte(content))
	if _, err := sent.WriteTo(conn); err != nil {
		r.Fatal(err)
	}
	var reply []byte
	for {
		frame, err := framer.ReadFrame()
		if err != nil {
			r.Fatal(err)
		}
		switch frame := frame.(type) {
		case *http2.RSTStreamFrame, *http2.GoAwayFrame:
			return "reset"
		case *http2.DataFrame:
			if reply = append(reply, frame.Data()...); frame.StreamEnded() {
				return string(reply)
			}
		}
	}
}

func TestHTTP2ThatCanBeReadInTwoWaysIsRefusedOrSentInOne(t *testing.T) {
	r := newRig(t, "", echo)
	const here, path = ":authority a.example", ":path /a"
	for _, c := range []struct {
		fields  []string
		arrives string // "" if it must not
	}{
		{[]string{here, path}, "a.example /a\n"},
		{[]string{here, ":path /a?b HTTP/1.1#&c"}, "a.example /a?b%20HTTP/1.1%23&c\n"},
		{[]string{":authority b.example", path}, ""},
		{[]string{path, "host b.example"}, ""},
		{[]string{here, ":authority b.example", path}, ""},
		{[]string{here, path, ":path /b"}, ""},
		{[]string{here, ":path a"}, ""},
		{[]string{here, path, "x-a b\r\nx-b: c"}, ""},
		{[]string{here, path, "transfer-encoding chunked"}, ""},
		{[]string{here, path, "content-length 1"}, ""},
		{[]string{here, path, "content-length 3"}, ""},
	} {
		got := r.frames("hi", c.fields...)
		if arrived := strings.Contains(got, `body "`); arrived != (c.arrives != "") || !strings.HasPrefix(got, c.arrives) {
			t.Errorf("%q: got %q", c.fields, got)
		}
	}
	// These may pass, so long as the server is told one thing only.
	for _, fields := range [][]string{
		{here, path, "host b.example"},
		{here, ":path https://b.example/a"},
		{here, path, "content-length 2", "content-length 9"},
	} {
		if got := r.frames("hi", fields...); strings.Contains(got, `body "`) && (strings.Contains(got, "b.example") || strings.Contains(got, "Length: 9")) {
			t.Errorf("%q: got %q", fields, got)
		}
	}
}
