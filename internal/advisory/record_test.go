package advisory

import (
	"fmt"
	"testing"
)

func TestARecordIsRatedByTheWorstThatItSaysOfThePackage(t *testing.T) {
	vector := func(kind, score string) string {
		return fmt.Sprintf(`"severity":[{"type":%q,"score":%q}]`, kind, score)
	}
	affected := func(name, fields string) string {
		return fmt.Sprintf(`"affected":[{"package":{"ecosystem":"npm","name":%q},%s}]`, name, fields)
	}
	worst := vector("CVSS_V3", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H") // 9.8
	for _, c := range []struct{ fields, want string }{
		{vector("CVSS_V2", "AV:N/AC:L/Au:N/C:C/I:C/A:C"), "high"},                     // 10
		{vector("CVSS_V2", "AV:N/AC:M/Au:N/C:N/I:P/A:N"), "medium"},                   // 4.3
		{vector("CVSS_V3", "CVSS:3.0/AV:N/AC:L/PR:N/UI:N/S:U/C:N/I:N/A:H"), "high"},   // 7.5
		{vector("CVSS_V3", "CVSS:3.1/AV:L/AC:H/PR:L/UI:N/S:U/C:H/I:H/A:H"), "high"},   // 7.0
		{vector("CVSS_V3", "CVSS:3.1/AV:N/AC:L/PR:N/UI:R/S:C/C:L/I:L/A:N"), "medium"}, // 6.1
		{vector("CVSS_V3", "CVSS:3.1/AV:N/AC:H/PR:N/UI:N/S:U/C:L/I:N/A:N"), "low"},    // 3.7
		{worst, "critical"},
		{vector("CVSS_V4", "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:H/VI:H/VA:H/SC:N/SI:N/SA:N"), "critical"}, // 9.3
		{vector("CVSS_V4", "CVSS:4.0/AV:N/AC:L/AT:N/PR:N/UI:N/VC:L/VI:N/VA:N/SC:N/SI:N/SA:N"), "medium"},   // 6.9
		{vector("CVSS_V3", "CVSS:3.1/AV:N"), "unrated"},
		{vector("CVSS_V9", "1.0"), "unrated"},
		{"", "unrated"},
		{`"database_specific":{"severity":"MODERATE"}`, "medium"},
		{`"database_specific":{"severity":"LOW"},` + worst, "critical"},
		{`"database_specific":{"severity":{"own":1},"cwe_ids":7}`, "unrated"},
		{`"database_specific":null,"aliases":null,"a_later_field":[]`, "unrated"},
		{affected("left-pad", worst), "critical"},
		{affected("right-pad", worst), "unrated"},
		{affected("left-pad", `"ecosystem_specific":{"severity":"HIGH"}`), "high"},
		{affected("left-pad", `"database_specific":{"informational":"unmaintained"}`), "low"},
		{affected("left-pad", `"database_specific":{"informational":null,"categories":[]}`), "unrated"},
		{affected("left-pad", `"database_specific":{"categories":["malicious"]}`), "malware"},
		{`"database_specific":{"cwe_ids":["CWE-506"],"severity":"CRITICAL"}`, "malware"},
		{`"summary":"Malware in left-pad"`, "malware"},
		{`"summary":"A malicious package can write outside its folder"`, "unrated"},
		{`"related":["MAL-2026-1"],"upstream":["MAL-2026-2"]`, "unrated"},
	} {
		t.Run(c.fields, func(t *testing.T) {
			o := newOSV()
			o.report(againstLeftPad, "X-1", c.fields)
			expect(t, o.client(""), leftPad, "X-1 "+c.want)
		})
	}
}

func TestMalwareIsKnownByItsIDOrAnAliasUnlessWithdrawn(t *testing.T) {
	for _, c := range []struct{ id, fields, want string }{
		{"MAL-2026-1", "", "MAL-2026-1 malware"},
		{"GHSA-1", `"aliases":["MAL-2026-1"]`, "GHSA-1=MAL-2026-1 malware"},
		{"MAL-2026-1", `"withdrawn":"2026-01-01T00:00:00Z"`, ""},
	} {
		o := newOSV()
		o.report(againstLeftPad, c.id, c.fields)
		expect(t, o.client(""), leftPad, c.want)
	}
}

func TestAliasesAreOneAdvisoryAndTheWorstComesFirst(t *testing.T) {
	o := newOSV()
	o.report(againstLeftPad, "A-1", `"aliases":["CVE-1"]`)
	o.report(againstLeftPad, "B-1", `"aliases":["CVE-1","CVE-2"],"database_specific":{"severity":"LOW"}`)
	o.report(againstLeftPad, "C-1", `"aliases":["CVE-2"]`)
	o.report(againstLeftPad, "D-1", `"database_specific":{"severity":"CRITICAL"}`)
	o.report(againstLeftPad, "MAL-1", "")
	o.report(againstLeftPad, "MAL-1", "")
	expect(t, o.client(""), leftPad, "MAL-1 malware, D-1 critical, B-1=A-1=C-1=CVE-1=CVE-2 low")
}

func TestAnUnratedFlawCountsAsHigh(t *testing.T) {
	if !Unrated.Reaches(High) || Unrated.Reaches(Critical) || Medium.Reaches(High) || !Medium.Reaches(ParseSeverity("medium")) {
		t.Error("a threshold is misplaced")
	}
}
