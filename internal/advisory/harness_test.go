package advisory

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// osv stands in for the API, in memory, and is as strict as it is.
type osv struct {
	mu       sync.Mutex
	affected map[string][]string // ids by "ECOSYSTEM NAME VERSION"; "" is a page with none
	records  map[string]string   // the fields after id and modified
	modified string
	instead  func(*http.Request) (*http.Response, error) // may return neither
	batches  []int
	requests int
}

func newOSV() *osv {
	return &osv{affected: map[string][]string{}, records: map[string]string{}, modified: "2026-01-01T00:00:00Z"}
}

func (o *osv) report(against, id, fields string) {
	o.affected[against] = append(o.affected[against], id)
	o.records[id] = fields
}

func (o *osv) client(cacheDir string) *Client { return New(Options{Transport: o, CacheDir: cacheDir}) }

func (o *osv) RoundTrip(r *http.Request) (*http.Response, error) {
	o.mu.Lock()
	o.requests++
	o.mu.Unlock()
	if o.instead != nil {
		if response, err := o.instead(r); response != nil || err != nil {
			return response, err
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/v1/querybatch") {
		return o.batch(r), nil
	}
	_, id, _ := strings.Cut(r.URL.Path, "/v1/vulns/")
	fields, known := o.records[id]
	if !known || r.Method != http.MethodGet {
		return reply(http.StatusNotFound, `{"code":5,"message":"Bug not found."}`), nil
	}
	return reply(http.StatusOK, fmt.Sprintf(`{"id":%q,"modified":%q%s}`, id, o.modified, strings.TrimSuffix(","+fields, ","))), nil
}

// batch gives one id to a page.
func (o *osv) batch(r *http.Request) *http.Response {
	var request struct {
		Queries []struct {
			Package struct{ Ecosystem, Name, Purl string }
			Version string
			Token   string `json:"page_token"`
		}
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if decoder.Decode(&request) != nil || len(request.Queries) > 1000 {
		return reply(http.StatusBadRequest, `{"code":3,"message":"Too many queries."}`)
	}
	o.batches = append(o.batches, len(request.Queries))
	var results []map[string]any
	for _, q := range request.Queries {
		ids, result := o.affected[q.Package.Ecosystem+q.Package.Purl+" "+q.Package.Name+" "+q.Version], map[string]any{}
		page, _ := strconv.Atoi(q.Token)
		if page < len(ids) && ids[page] != "" {
			result["vulns"] = []map[string]string{{"id": ids[page], "modified": o.modified}}
		}
		if page+1 < len(ids) {
			result["next_page_token"] = strconv.Itoa(page + 1)
		}
		results = append(results, result)
	}
	body, _ := json.Marshal(map[string]any{"results": results})
	return reply(http.StatusOK, string(body))
}

func reply(status int, body string) *http.Response {
	recorder := httptest.NewRecorder()
	recorder.WriteHeader(status)
	_, _ = recorder.WriteString(body)
	return recorder.Result()
}

func (o *osv) always(status int, body string) {
	o.instead = func(*http.Request) (*http.Response, error) { return reply(status, body), nil }
}

var leftPad = Package{"npm", "left-pad", "1.0.0"}

const againstLeftPad = "npm left-pad 1.0.0"

// expect checks that the look-up succeeds with advisories that [describe] writes as want.
func expect(t *testing.T, c *Client, p Package, want string) {
	t.Helper()
	if found, err := c.Check(t.Context(), p); err != nil || describe(found) != want {
		t.Errorf("%v: got %q, %v; want %q", p, describe(found), err, want)
	}
}

func describe(found []Advisory) string {
	var parts []string
	for _, a := range found {
		kind := a.Severity.String()
		if a.Malware {
			kind = "malware"
		}
		parts = append(parts, strings.Join(a.ids(), "=")+" "+kind)
	}
	return strings.Join(parts, ", ")
}
