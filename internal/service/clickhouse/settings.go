package clickhouse

import (
	"errors"
	"strings"

	"drawbar/internal/flow"
)

var errDialect = errors.New("it changes the SQL dialect, and only ClickHouse's own is understood")

// A hazard is how a setting changes what SQL does.
type hazard int

const (
	harmless  hazard = iota
	switches         // to another dialect
	truncates        // a file before inserting into it
	holdsSQL         // which may call any function
)

// hazardOf takes a setting's name and value in upper case.
func hazardOf(name, value string) hazard {
	switch {
	case name == "DIALECT" && value != "CLICKHOUSE":
		return switches
	case strings.HasSuffix(name, "_TRUNCATE_ON_INSERT") && value != "0" && value != "FALSE":
		return truncates
	case name == "ADDITIONAL_TABLE_FILTERS", name == "ADDITIONAL_RESULT_FILTER", name == "PARALLEL_REPLICAS_CUSTOM_KEY",
		name == "FORMAT_SCHEMA_SOURCE" && value != "FILE" && value != "STRING":
		return holdsSQL
	}
	return harmless
}

// noticeSetting looks at the names after SET and SETTINGS.
func (p *parser) noticeSetting() {
	f := p.frame()
	if f.settings && p.prev.is("SETTINGS", "SETTING", "SET", ",") && (p.tok.kind == bare || p.tok.kind == quoted) {
		p.applySetting()
	}
	if p.tok.is("SETTINGS", "SETTING") && !p.prev.is(".") || p.tok.is("SET") && p.verb != "UPDATE" {
		f.settings = true
	}
}

func (p *parser) applySetting() {
	name, ok := p.name(p.tok)
	if !ok {
		p.giveUp(errors.New("the name of a setting has an escape in it"))
	}
	if hazardOf(name, "") == harmless {
		return
	}
	var value string
	if p.peek(0).is("=") {
		v := p.peek(1)
		if value, _ = p.name(v); v.kind == number {
			value = string(p.kept[v.start:v.end])
		}
	}
	switch hazardOf(name, value) {
	case switches:
		p.giveUp(errDialect)
	case truncates:
		setting := p.tok
		p.truncating = &setting
	case holdsSQL:
		p.raise(flow.Write)
	}
}

// settleTruncation counts SET too: it acts on the session's later inserts.
func (p *parser) settleTruncation() {
	switch {
	case p.truncating != nil && (p.effect == flow.Write || p.verb == "SET"):
		p.raiseAt(*p.truncating, flow.Destructive)
	case p.truncates && p.inserts:
		p.raiseAt(token{start: p.start}, flow.Destructive)
	}
}
