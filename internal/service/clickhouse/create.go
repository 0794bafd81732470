package clickhouse

import "drawbar/internal/flow"

// create finds the forms of CREATE and ATTACH that discard what is already there.
func (p *parser) create() {
	opening := true // still in the words before any name in quotes, bracket or AS
	var refreshes, appends bool
	for p.next() {
		opening = opening && p.tok.kind == bare && !p.tok.is("AS")
		switch {
		case opening && p.tok.is("OR") && p.peek(0).is("REPLACE"):
			p.raise(flow.Destructive)
		case p.tok.is("REFRESH") && p.peek(0).is("EVERY", "AFTER", "DEPENDS"):
			refreshes = true
		case p.tok.is("APPEND") && p.peek(0).is("TO"):
			appends = !p.prev.is("ON", ",", ".", "=") // DEPENDS ON append names a view
		// Each refresh replaces the target's rows. TO DISK 'name' is part of a TTL.
		case p.tok.is("TO") && refreshes && (!appends || !p.prev.is("APPEND")) && p.peek(1).kind != literal:
			p.raise(flow.Destructive)
		case p.tok.is("ENGINE"):
			p.engine()
		}
	}
}

// engine finds QueryRunner, which runs the rows inserted into it as statements.
func (p *parser) engine() {
	t := p.peek(0)
	if t.is("=") {
		t = p.peek(1)
	}
	if name, ok := p.name(t); t.kind != literal && (!ok || name == "QUERYRUNNER") {
		p.raise(flow.Destructive)
	}
}
