package supply_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"drawbar/internal/depends"
	"drawbar/internal/flow"
	"drawbar/internal/flowtest"
	"drawbar/internal/policy"
	"drawbar/internal/service/cargo"
	"drawbar/internal/service/npm"
	"drawbar/internal/service/pypi"
	"drawbar/internal/service/registry"
	"drawbar/internal/supply"
)

type noTools struct{}

func (noTools) Known() []registry.Place         { return nil }
func (noTools) Ask(context.Context, ...string)  {}
func (noTools) Mentions(flow.Target) bool       { return false }
func (noTools) Public(string, flow.Target) bool { return false }

// filter takes a listing through a new guard. Its length is not stated, as after decompression.
func filter(t testing.TB, format registry.Format, path string, listing io.Reader) (supply.Filtered, error) {
	t.Helper()
	guard := supply.New(supply.Options{Formats: []registry.Format{format}, Tools: noTools{}, Project: depends.Open(t.TempDir()), Now: time.Now})
	call := guard.Locate(t.Context(), supply.Inquiry{
		Request: flowtest.Request(t, http.MethodGet, "https://r.example"+path, nil),
		Rules: &policy.Rules{
			Supply:    policy.SupplyRules{MinAge: 48 * time.Hour},
			Endpoints: []policy.Endpoint{{Host: flow.HostPattern{Host: "r.example"}, Service: format.Name()}},
		},
	})
	reply := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, ContentLength: -1, Body: io.NopCloser(listing)}
	result, err := call.Filter(t.Context(), reply)
	if err == nil {
		_, err = io.Copy(io.Discard, reply.Body)
	}
	return result, err
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestAListingWithNoEndIsRefusedAtTheLimit(t *testing.T) {
	if _, err := filter(t, npm.Format{}, "/a", endless{}); err == nil || !strings.Contains(err.Error(), "the limit is 128 MiB") {
		t.Error(err)
	}
}

func BenchmarkFilterA30MBListing(b *testing.B) {
	digest := strings.Repeat("0123456789abcdef", 4)
	needs := strings.Repeat(`"some-dependency":"^1.2.3",`, 60)
	for _, c := range []struct {
		name, path string
		format     registry.Format
		entry      string // of its number and its date
		wrap       func(entries, times string) string
	}{
		{
			"npm", "/a", npm.Format{},
			`"1.0.%[1]d":{"name":"a","version":"1.0.%[1]d","dependencies":{` + needs + `"z":"1"},"d":%[2]q,"dist":{"shasum":"` + digest + `","tarball":"https://r.example/a/-/a-1.0.%[1]d.tgz"}},`,
			func(entries, times string) string {
				return `{"dist-tags":{"latest":"1.0.0"},"versions":{` + entries + `"0.0.1":{}},"time":{` + times + `"0.0.1":"2020-01-01T00:00:00Z"}}`
			},
		},
		{
			"pypi", "/simple/a/", pypi.Format{},
			`{"core-metadata":{"sha256":"` + digest + `"},"filename":"a-1.%[1]d-cp313-cp313-manylinux_2_28_x86_64.whl","hashes":{"sha256":"` + digest + `"},"requires-python":">=3.9",` +
				`"size":12345,"upload-time":%[2]q,"url":"https://files.example/packages/` + digest + `/a-1.%[1]d-cp313-cp313-manylinux_2_28_x86_64.whl","yanked":false},`,
			func(entries, _ string) string { return `{"files":[` + strings.TrimSuffix(entries, ",") + `]}` },
		},
		{
			"pypi-html", "/simple/a/", pypi.Format{},
			`<a href="https://files.example/packages/` + digest + `/a-1.%[1]d-cp313-cp313-manylinux_2_28_x86_64.whl#sha256=` + digest + `" data-requires-python="&gt;=3.9" ` +
				`data-core-metadata="sha256=` + digest + `" data-upload-time=%[2]q>a-1.%[1]d-cp313-cp313-manylinux_2_28_x86_64.whl</a><br>` + "\n",
			func(entries, _ string) string { return entries },
		},
		{
			"cargo", "/1/a", cargo.Format{},
			`{"name":"a","vers":"1.0.%[1]d","features":{` + needs + `"z":[]},"cksum":"` + digest + `","pubtime":%[2]q}` + "\n",
			func(entries, _ string) string { return entries },
		},
	} {
		var entries, times bytes.Buffer
		for i, date := 0, time.Now(); entries.Len() < 30e6; i, date = i+1, date.Add(-time.Hour) {
			fmt.Fprintf(&entries, c.entry, i, date.Format(time.RFC3339))
			fmt.Fprintf(&times, `"1.0.%d":%q,`, i, date.Format(time.RFC3339))
		}
		listing := c.wrap(entries.String(), times.String())
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(listing)))
			for b.Loop() {
				if result, err := filter(b, c.format, c.path, strings.NewReader(listing)); err != nil || len(result.Hidden) != 48 {
					b.Fatal(len(result.Hidden), err)
				}
			}
		})
	}
}
