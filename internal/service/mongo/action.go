package mongo

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

const (
	maxPipeline = 32 << 20 // twice what MongoDB takes in one command
	maxFilter   = 200      // characters in a summary
)

var actions = map[string]flow.Effect{
	"find": flow.Read, "findOne": flow.Read, "aggregate": flow.Read,
	"insertOne": flow.Write, "insertMany": flow.Write,
	"updateOne": flow.Write, "updateMany": flow.Write, "replaceOne": flow.Write,
	"deleteOne": flow.Destructive, "deleteMany": flow.Destructive,
}

// Replacements add the driver's other methods, and may route in any case.
var mayDiscard = lazy.Regexp(`(?i)delete|drop|remove|bulk|command|aggregate|mapreduce|findandmodify`)

type arguments struct {
	DataSource string         `json:"dataSource"`
	Database   string         `json:"database"`
	Collection string         `json:"collection"`
	Filter     jsontext.Value `json:"filter"`
	Pipeline   jsontext.Value `json:"pipeline,case:ignore"` // as a replacement written in Go reads it
}

func inspectAction(r *flow.Request, action string) flow.Operation {
	effect, known := actions[action]
	if !known && !mayDiscard().MatchString(action) {
		effect = flow.Write
	}
	op := flow.Operation{Effect: effect, Summary: call.Word(action)}

	// Only an aggregation's body decides. The others' are read for the summary, if small.
	limit := int64(call.MaxDetail)
	if action == "aggregate" {
		limit = maxPipeline
	}
	var args arguments
	content, err := call.Text(r, limit)
	if err == nil {
		err = call.Unmarshal(bytes.TrimPrefix(content, []byte("\ufeff")), &args)
	}
	if err == nil {
		op.Summary += args.place()
	}
	switch {
	case action == "aggregate":
		op = inspectAggregate(r, op, args.Pipeline, err)
	case err == nil && known && effect != flow.Read && !strings.HasPrefix(action, "insert"):
		op.Summary += selection(action, args.Filter)
	}
	if op.Effect != flow.Read {
		op.Detail = hideSecrets(call.Detail(r))
	}
	return op
}

func (a arguments) place() (text string) {
	if name := strings.TrimPrefix(a.Database+"."+a.Collection, "."); name != "" {
		text = " in " + call.Word(name)
	}
	if a.DataSource != "" {
		text += " on " + call.Word(a.DataSource)
	}
	return text
}

func selection(action string, filter jsontext.Value) string {
	_ = filter.Compact() // it has been parsed, or is absent
	switch text := string(filter); {
	case text != "" && text != "{}" && text != "null":
		return " where " + plain.Clip(hideSecrets(text), maxFilter)
	case strings.HasSuffix(action, "Many"):
		return ", with no filter: every document"
	}
	return ", with no filter"
}

var secretMember = lazy.Regexp(`(?i)((?:password|secret|token|api_?key)"\s*:\s*)"(?:[^"\\]|\\.)*"?`)

// hideSecrets works on text, since JSON that is shown may be malformed or cut short.
func hideSecrets(text string) string {
	lower := strings.ToLower(text)
	for _, word := range [...]string{"password", "secret", "token", "key"} {
		if strings.Contains(lower, word+`"`) { // far quicker than the pattern
			return secretMember().ReplaceAllString(text, `$1"(hidden)"`)
		}
	}
	return text
}
