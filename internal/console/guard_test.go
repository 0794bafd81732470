package console

import (
	"io/fs"
	"net"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyItsOwnPageWithTheTokenIsAnswered(t *testing.T) {
	d := newDesk(t)
	_, port, _ := net.SplitHostPort(d.listener.Addr().String())
	for name, c := range map[string]struct {
		request string
		headers []string
		status  int
	}{
		"the page's own read":       {"GET /api/now", []string{"Origin", ""}, 200},
		"by the name localhost":     {"GET /api/now", []string{"Host", "localhost:" + port, "Origin", "http://localhost:" + port}, 200},
		"the page, from a link":     {"GET /", []string{"Authorization", "", "Origin", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 200},
		"no token":                  {"GET /api/now", []string{"Authorization", ""}, 401},
		"an empty token":            {"GET /api/now", []string{"Authorization", "Bearer "}, 401},
		"another console's token":   {"GET /api/now", []string{"Authorization", "Bearer " + newDesk(t).token}, 401},
		"the token elsewhere":       {"GET /api/now?token=" + d.token, []string{"Authorization", "", "Cookie", "token=" + d.token}, 401},
		"no token, on no route":     {"GET /api/nothing", []string{"Authorization", ""}, 401},
		"a rebound name":            {"GET /api/now", []string{"Host", "evil.example:" + port, "Origin", ""}, 421},
		"a rebound name, the page":  {"GET /", []string{"Host", "localhost.evil.example:" + port, "Origin", ""}, 421},
		"another loopback port":     {"POST /api/answer", []string{"Origin", "http://127.0.0.1:1"}, 403},
		"its read with no Origin":   {"GET /api/now", []string{"Origin", "", "Sec-Fetch-Site", "same-site"}, 403},
		"its preflight":             {"OPTIONS /api/answer", []string{"Origin", "http://127.0.0.1:1"}, 403},
		"an opaque origin":          {"POST /api/answer", []string{"Origin", "null"}, 403},
		"a write with no Origin":    {"POST /api/answer", []string{"Origin", ""}, 403},
		"the page, in a frame":      {"GET /", []string{"Origin", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "iframe"}, 403},
		"a write by GET":            {"GET /api/answer", nil, 405},
		"a write with no order":     {"POST /api/answer", nil, 400},
		"a folder":                  {"GET /lib/", nil, 404},
		"a file outside the page's": {"GET /%2e%2e/guard.go", nil, 404},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		status, header, content := d.send(method, path, "", c.headers...)
		if status != c.status {
			t.Errorf("%s: got %d %.100s, want %d", name, status, content, c.status)
		}
		for _, rule := range []string{"default-src 'none'", "frame-ancestors 'none'", "require-trusted-types-for 'script'"} {
			if !strings.Contains(header.Get("Content-Security-Policy"), rule) {
				t.Errorf("%s: the policy lacks %s", name, rule)
			}
		}
		if header.Get("Set-Cookie")+header.Get("Access-Control-Allow-Origin") != "" || strings.Contains(content, d.token) {
			t.Errorf("%s: it gave away %v %s", name, header, content)
		}
	}
}

func TestEveryFileOfThePageIsServedAndNamesNoOtherHost(t *testing.T) {
	d := newDesk(t)
	must(t, fs.WalkDir(web, "web", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		status, _, content := d.send(http.MethodGet, strings.TrimPrefix(path, "web"), "")
		if status != http.StatusOK || strings.Contains(strings.ReplaceAll(content, "http://www.w3.org/2000/svg", ""), "://") {
			t.Errorf("%s: status %d, or it holds a URL", path, status)
		}
		return nil
	}))
}

type elsewhere struct{ net.Listener }

func (elsewhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 8080} }

func TestItRefusesAListenerBeyondLoopback(t *testing.T) {
	if _, err := New(elsewhere{}, Options{}); err == nil {
		t.Error("it took one")
	}
}
