package clickhouse

import (
	"slices"
	"strings"

	"drawbar/internal/flow"
)

// A frame is what is known of one pair of brackets.
type frame struct {
	selects  bool // so FROM is a clause, and not part of extract(… FROM …)
	tables   bool // in a FROM clause
	source   int  // the offset of the last token that stood where a table does, plus one
	settings bool
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(strings.ToUpper(words)) {
		members[word] = true
	}
	return members
}

// Table functions that only read what the server and its cluster hold.
var localSources = set(`numbers numbers_mt zeros zeros_mt primes generateRandom generateSeries generate_series
	values SQLStandardValues null format input fuzzJSON fuzzQuery view viewIfPermitted viewExplain loop merge dictionary
	cluster clusterAllReplicas file fileCluster filesystem icebergLocal icebergLocalCluster deltaLakeLocal paimonLocal
	mergeTreeIndex mergeTreeProjection mergeTreeTextIndex mergeTreeAnalyzeIndexes mergeTreeAnalyzeIndexesUUID
	timeSeriesData timeSeriesSamples timeSeriesTags timeSeriesMetrics timeSeriesSelector prometheusQuery prometheusQueryRange`)

// Table functions that run code, or connect to an address that the query gives.
// Each may also end in "Cluster".
var actingSources = set(`executable eval url remote remoteSecure mysql postgresql sqlite mongodb redis jdbc odbc
	hive ytsaurus arrowFlight s3 gcs oss cosn hdfs azureBlobStorage hudi iceberg icebergS3 icebergAzure icebergHDFS
	deltaLake deltaLakeS3 deltaLakeAzure paimon paimonS3 paimonAzure paimonHDFS`)

// Ordinary functions that advance a stored counter, load a library or call a model provider.
var actingFunctions = set(`generateSerialID catboostEvaluate aiGenerate aiClassify aiExtract aiTranslate aiEmbed`)

func isActingSource(name string) bool { return actingSources[strings.TrimSuffix(name, "CLUSTER")] }

// name returns t in upper case without its quotes. ok is false if it has an
// escape, with which it could spell any name.
func (t *text) name(tok token) (name string, ok bool) {
	if tok.kind != quoted && tok.kind != literal {
		return tok.word, true
	}
	name = strings.ToUpper(strings.Trim(string(t.kept[tok.start:tok.end]), "`\"'“”‘’"))
	return name, !strings.Contains(name, `\`)
}

// noticeCall looks at the name before an opening bracket.
func (p *parser) noticeCall() {
	if !p.tok.is("(") || p.prev.kind != bare && p.prev.kind != quoted {
		return
	}
	name, ok := p.name(p.prev)
	unknown := p.frame().source == p.prev.start+1 && !localSources[name] &&
		!p.peek(1).is("=") // view(a = 1) is a view with parameters
	if !ok || unknown || isActingSource(name) {
		p.raiseAt(p.prev, flow.Write)
	}
}

func (p *parser) frame() *frame { return &p.frames[p.depth()] }

var clauses = []string{
	"SELECT", "PREWHERE", "WHERE", "GROUP", "HAVING", "WINDOW", "QUALIFY", "ORDER", "LIMIT", "SETTINGS",
	"ARRAY", "ON", "USING", "UNION", "EXCEPT", "INTERSECT", "WITH",
}

// noticeSource marks where tables stand, to catch table functions newer than
// the lists above. Those in the lists are caught wherever they are.
func (p *parser) noticeSource() {
	f := p.frame()
	if p.tok.kind == bare || p.tok.kind == quoted {
		// APPLY calls a function without brackets.
		if name, ok := p.name(p.tok); actingFunctions[name] || !ok && p.prev.is("APPLY", "(") {
			p.raise(flow.Write)
		}
	}
	first := p.prev.kind == nothing || p.prev.is("(")
	switch {
	case p.prev.is("."):
		return
	case p.tok.is("FROM") && (f.selects || first) && !p.prev.is("DISTINCT", "FILL"),
		p.tok.is("JOIN") && !p.prev.is("ARRAY"),
		p.tok.is("DESCRIBE", "DESC") && first && !p.peek(0).is("TABLE", "SELECT"),
		p.tok.is("TABLE") && p.prev.is("DESCRIBE", "DESC"),
		p.tok.is(",") && f.tables:
		f.tables, f.source = true, p.peek(0).start+1
	case slices.Contains(clauses, p.tok.word):
		f.tables, f.selects = false, f.selects || p.tok.is("SELECT")
	}
}
