package advisory

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"drawbar/internal/plain"
)

// record is what we use of https://ossf.github.io/osv-schema/. The schema leaves
// the *_specific objects to each database, so no shape of theirs is an error.
type record struct {
	ID        string         `json:"id"`
	Withdrawn string         `json:"withdrawn"`
	Aliases   []string       `json:"aliases"`
	Summary   string         `json:"summary"`
	Severity  []rating       `json:"severity"`
	Database  jsontext.Value `json:"database_specific"`
	Affected  []struct {
		Package   osvPackage     `json:"package"`
		Severity  []rating       `json:"severity"`
		Database  jsontext.Value `json:"database_specific"`
		Ecosystem jsontext.Value `json:"ecosystem_specific"`
	} `json:"affected"`
}

const (
	maxSummary = 200
	// embeddedMaliciousCode is the weakness under which GitHub files malware.
	embeddedMaliciousCode = "CWE-506"
)

// Older reports of malware have only their title to say so.
var malwareTitles = []string{"malware in ", "malicious code in ", "malicious package in ", "embedded malware in ", "embedded malicious code in "}

// about returns what the record says of one package: nothing, if it was withdrawn.
func (r *record) about(p osvPackage) []Advisory {
	if r.Withdrawn != "" {
		return nil
	}
	found := Advisory{ID: r.ID, Aliases: r.Aliases, Summary: plain.Clip(r.Summary, maxSummary)}
	title := strings.ToLower(r.Summary)
	found.Malware = slices.ContainsFunc(found.ids(), isMalwareID) ||
		slices.ContainsFunc(malwareTitles, func(start string) bool { return strings.HasPrefix(title, start) })
	found.weigh(r.Severity, r.Database)
	for _, affected := range r.Affected {
		if affected.Package.is(p) {
			found.weigh(affected.Severity, affected.Database, affected.Ecosystem)
		}
	}
	return []Advisory{found}
}

// weigh raises the advisory to the worst that the ratings and a database's own fields say.
func (a *Advisory) weigh(ratings []rating, specifics ...jsontext.Value) {
	for _, r := range ratings {
		a.Severity = max(a.Severity, r.severity())
	}
	for _, specific := range specifics {
		fields := gjson.ParseBytes(specific)
		a.Severity = max(a.Severity, ParseSeverity(fields.Get("severity").Str))
		if fields.Get("informational").Str != "" { // RustSec's notices, such as "unmaintained"
			a.Severity = max(a.Severity, Low)
		}
		a.Malware = a.Malware || lists(fields.Get("cwe_ids"), embeddedMaliciousCode) || lists(fields.Get("categories"), "malicious")
	}
}

func lists(list gjson.Result, word string) bool {
	return slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.Str == word })
}

// isMalwareID reports whether id is from OpenSSF's database of malicious packages.
func isMalwareID(id string) bool { return strings.HasPrefix(id, "MAL-") }
