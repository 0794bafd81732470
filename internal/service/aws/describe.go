package aws

import (
	"fmt"
	"strings"

	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const (
	maxSummaryNames = 6
	maxName         = 2048 // the longest ARN
	hidden          = "(hidden)"
	// Longer base64 is an archive or a key, and would crowd out the rest.
	maxBase64 = 1024
)

// The ends of parameter names that say what a call acts on.
var namingEnds = []string{
	"name", "id", "arn", "identifier", "queueurl", "bucket", "cluster", "service", "task", "family", "repository", "domain",
	"database", "resource", "partnumber", "copy-source", "rename-source", "qualifier", "imagetag", "imagedigest", "publicip",
}

// An upload's id is long, and says nothing that its key does not.
const uploadID = "uploadId"

func (p parameter) isName() bool {
	return p.value != hidden && p.value != "{}" && p.name != uploadID &&
		(p.name == "Key" && p.depth <= 2 || endsInAny(strings.TrimSuffix(p.name, "s"), namingEnds...))
}

// names returns "Name=value" for the path's labels and for the least nested parameters that name something.
func (p *parameters) names() (names []string) {
	for _, label := range p.labels {
		names = append(names, label.name+"="+shortWord(p.conceal([]string{label.name}, label.value)))
	}
	var found []parameter
	for _, each := range p.shown {
		if rest, ok := strings.CutPrefix(each.place, "RequestItems."); ok { // DynamoDB's batches are keyed by table
			each = parameter{name: "TableName", value: tableIn(rest), depth: 1}
		}
		switch {
		case len(found) > 0 && (each.depth > found[0].depth || each == found[len(found)-1]) || !each.isName():
		case len(found) > 0 && each.depth < found[0].depth:
			found = append(found[:0], each)
		default:
			found = append(found, each)
		}
	}
	for _, each := range found[:min(len(found), maxSummaryNames)] {
		names = append(names, shortWord(each.name)+"="+shortWord(each.value))
	}
	switch more := len(found) - maxSummaryNames; {
	case more > 0 && p.size > call.MaxDetail:
		names = append(names, fmt.Sprintf("and at least %d more", more))
	case more > 0:
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	return names
}

// tableIn cuts a place such as "orders.v2.1.PutRequest.Item" before its list index.
func tableIn(place string) string {
	for _, request := range []string{".PutRequest", ".DeleteRequest"} {
		place, _, _ = strings.Cut(place, request)
	}
	table, _ := cutLast(place)
	return table
}

func shortWord(text string) string { return call.Word(plain.Clip(text, maxName)) }

// detail lists every parameter, one a line.
func (p *parameters) detail() string {
	// In {"Name": "DB_PASSWORD", "Value": "…"} one member says that another is secret.
	secretPairs := map[string]bool{}
	for _, each := range p.shown {
		if endsInAny(each.name, "name", "key") && soundsSecret(each.value) {
			parent, _ := cutLast(each.place)
			secretPairs[parent] = true
		}
	}
	var text strings.Builder
	text.Grow(p.size + len(p.body))
	for _, each := range p.shown {
		if parent, _ := cutLast(each.place); secretPairs[parent] && endsInAny(each.name, "value") {
			each.value = hidden
		}
		text.WriteString(plain.Line(each.place) + " = " + strings.ReplaceAll(each.value, "\n", "\n    ") + "\n")
	}
	return call.Clip(strings.TrimSuffix(text.String()+p.body, "\n"))
}
