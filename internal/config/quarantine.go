package config

import (
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/tool"
)

// A pendingQuarantine is finished last, once it is known which entries and which endpoint count.
type pendingQuarantine struct {
	table *value
	file  string // of the schema; "" if it is inline
}

func (l *loader) setQuarantine(v *value, e *tool.Entry) error {
	if e.Quarantine, e.NoQuarantine = nil, v.kind == unstable.Bool && v.text == "false"; e.NoQuarantine {
		return nil
	}
	if v.kind != unstable.Table {
		return v.want("a table or false").withHint(`name a JSON Schema, as in quarantine = { schema = "mail.json" }`)
	}
	q, pending := new(tool.Quarantine), pendingQuarantine{table: v}
	var inline []byte
	setSchema := func(v *value) (err error) {
		switch {
		case v.kind == unstable.Table:
			inline, err = v.json()
		case v.kind != unstable.String:
			err = v.want("a table, JSON in quotes or a file's path")
		case strings.HasPrefix(strings.TrimSpace(v.text), "{"):
			inline = []byte(v.text)
		default:
			pending.file, err = l.path(v)
		}
		return err
	}
	if err := l.setFields(v, []field{{"schema", setSchema}, {"prompt", into(&q.Prompt, anyText)}}); err != nil {
		return err
	}
	if err := require(v, "schema"); err != nil {
		return err
	}
	if inline != nil {
		var err error
		if q, err = tool.NewQuarantine(inline, q.Prompt); err != nil {
			return v.byKey["schema"].problem("%v", err)
		}
	}
	if l.quarantines == nil {
		l.quarantines = map[*tool.Quarantine]pendingQuarantine{}
	}
	e.Quarantine, l.quarantines[q] = q, pending
	return nil
}

func (l *loader) finishQuarantines() error {
	entries := l.settings.Rules.Tools.Entries
	for i, e := range entries {
		pending, ok := l.quarantines[e.Quarantine]
		if ok && l.settings.Quarantine.URL == "" {
			return pending.table.problem("no model is set to read this tool's results").withHint(`add a [quarantine] table with "url" and "model"`)
		}
		if pending.file == "" {
			continue
		}
		schema, err := readText(pending.file)
		if err != nil {
			return pending.table.byKey["schema"].problem("%v", err)
		}
		if entries[i].Quarantine, err = tool.NewQuarantine(schema, e.Quarantine.Prompt); err != nil {
			return pending.table.byKey["schema"].problem("%q: %v", pending.file, err)
		}
	}
	return nil
}

// json returns v as JSON.
func (v *value) json() ([]byte, error) {
	if v.kind == unstable.String {
		return json.Marshal(v.text)
	}
	if v.kind != unstable.Table && v.kind != unstable.Array {
		text, err := scalarText(v)
		return []byte(text), err
	}
	list, object := []json.RawMessage{}, map[string]json.RawMessage{}
	for _, item := range v.items {
		encoded, err := item.json()
		if err != nil {
			return nil, err
		}
		list, object[item.key] = append(list, encoded), encoded
	}
	if v.kind == unstable.Array {
		return json.Marshal(list)
	}
	return json.Marshal(object)
}
