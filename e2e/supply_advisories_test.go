//go:build e2e

package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const (
	withOSV       = "[supply_chain]\nadvisories = true\nosv_url = \"https://osv.example\"\n"
	withPublicOSV = withOSV + "public = [\"registry.example\"]\n"
)

// serveOSV stands in for OSV, with a report against version 1.0.0 of three packages.
// Each comes on a second page, after an empty one.
func (s *shopper) serveOSV(m manager) {
	ids := map[string]string{m.prefix + "wicked": "MAL-2026-1", m.prefix + "flawed": "GHSA-grave", m.prefix + "dented": "GHSA-mild"}
	for id, vector := range map[string]string{"MAL-2026-1": "", "GHSA-grave": "AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", "GHSA-mild": "AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N"} {
		record := object{"id": id, "modified": "2026-01-01T00:00:00Z", "summary": "A made-up report"}
		if vector != "" {
			record["severity"] = []object{{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/" + vector}}
		}
		s.Handle("GET /v1/vulns/"+id, answersJSON(asJSON(record)))
	}
	s.HandleFunc("POST /v1/querybatch", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var results []object
		for _, query := range gjson.GetBytes(body, "queries").Array() {
			ecosystem, name, byURL := strings.Cut(query.Get("package.purl").Str, "/")
			if !byURL {
				ecosystem, name = query.Get("package.ecosystem").Str, query.Get("package.name").Str
			}
			switch id := ids[name]; {
			case id == "" || ecosystem != m.inOSV || query.Get("version").Str != "1.0.0":
				results = append(results, object{})
			case query.Get("page_token").Str == "":
				results = append(results, object{"next_page_token": "second"})
			default:
				results = append(results, object{"vulns": []object{{"id": id, "modified": "2026-01-01T00:00:00Z"}}})
			}
		}
		answersJSON(asJSON(object{"results": results}))(w, r)
	})
}

func TestMalwareIsRefusedAndAGraveFlawAsks(t *testing.T) {
	forEachManager(t, func(t *testing.T, m manager) {
		s := newShopper(t, old("wicked"), old("flawed"), old("dented"))
		s.serveOSV(m)
		s.rules(withPublicOSV)

		s.shop(m.adding("wicked"), "allow").fails(supplyRefusal, "MAL-2026-1").unasked()
		s.neverServed(m, old("wicked"))
		contains(t, s.host("drawbar log"), "[supply-chain]", "MAL-2026-1")

		s.shop(m.adding("flawed", "dented"), "allow").installs(old("flawed"), old("dented")).askedOnce("flawed", "GHSA-grave")
	})
}

func TestNoNameGoesToOSVByDefaultOrFromAPrivateRegistry(t *testing.T) {
	t.Parallel()
	s := newShopper(t, old("wicked"))
	s.serveOSV(managers[0])
	for _, rules := range []string{"[supply_chain]\nosv_url = \"https://osv.example\"\npublic = [\"registry.example\"]\n", withOSV} {
		s.rules(rules)
		s.shop("curl -sSf -o archive "+s.npmURL(old("wicked")), "deny").expect(0)
	}
	lacks(t, s.seen.String(), "/v1/")
}

func TestAnInstallWhileOSVIsDownIsOnePrompt(t *testing.T) {
	t.Parallel()
	s := newShopper(t, old("first"), old("second"))
	s.HandleFunc("POST /v1/querybatch", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	s.rules(withPublicOSV)
	s.shop(managers[1].adding("first", "second"), "allow").installs(old("first"), old("second")).askedOnce("OSV")
}
