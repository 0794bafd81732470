// Package flowtest makes requests for the tests of inspectors.
package flowtest

import (
	"bytes"
	"net/http"
	"net/url"
	"testing"

	"drawbar/internal/body"
	"drawbar/internal/flow"
)

// Request returns a request as a transport would make it. Headers are names and
// values in turn, and content is the body as sent, before Content-Encoding is undone.
func Request(t testing.TB, method, rawURL string, content []byte, headers ...string) *flow.Request {
	t.Helper()
	u, err := url.Parse(rawURL)
	if err != nil {
		t.Fatal(err)
	}
	target, err := flow.TargetOf(u)
	if err != nil {
		t.Fatal(err)
	}
	header := http.Header{}
	for i := 0; i+1 < len(headers); i += 2 {
		header.Add(headers[i], headers[i+1])
	}
	length := int64(len(content))
	spool := body.NewSpool(bytes.NewReader(content), length, header, "")
	return &flow.Request{Method: method, Target: target, URL: u, Header: header, Length: length, Body: spool}
}
