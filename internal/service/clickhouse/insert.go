package clickhouse

// insert reads from INSERT to where the rows start. It stops only at a VALUES or
// FORMAT that cannot be a name, or the rest of the SQL would pass for rows.
func (p *parser) insert() {
	p.inserts = true
	if !p.takesRows {
		return
	}
	p.accept("INTO")
	p.accept("TABLE")
	p.accept("FUNCTION")
	p.skipName()

	// In "SELECT TOP 1 format x" and "DISTINCT ON (a) format x", format is a column.
	plain, selecting := true, false
	for {
		// Whether a complete operand ends here, so that no name can follow.
		complete := plain || p.tok.kind == literal || p.tok.kind == number || p.tok.is(")", "]")
		if !p.next() {
			return
		}
		if p.depth() > 0 {
			continue
		}
		switch {
		case p.tok.is("VALUES") && plain, p.tok.is("FORMAT") && complete && !selecting && p.acceptFormat():
			p.startRows()
			return
		case p.tok.is("FORMAT"):
			p.maybeRows = true
		case p.tok.is("SETTINGS") && plain:
			plain = p.skipSettings()
		case p.tok.is("SELECT"):
			plain, selecting = false, true
		case p.tok.is("FROM"):
			plain, selecting = false, false
		case p.tok.is("VALUES") && complete && !selecting: // after PARTITION BY
			p.maybeRows = true
		case !p.tok.is(")"):
			plain = false
		}
	}
}

func (p *parser) acceptFormat() bool {
	next := p.peek(0)
	return (next.kind == bare || next.kind == quoted) && p.next()
}

// startRows ends the statement, unless the server would find more SQL here. It
// looks for PARALLEL WITH even after VALUES, and old servers look for SETTINGS.
func (p *parser) startRows() {
	p.maybeRows = true
	switch p.wordAhead() {
	case "PARALLEL":
	case "SETTINGS":
		p.next()
		p.rows = p.skipSettings() && !p.peek(0).is("PARALLEL", "SETTINGS")
	default:
		p.rows = true
	}
}

func (p *parser) wordAhead() string {
	if len(p.ahead) > 0 {
		return p.ahead[0].word
	}
	return p.nextWord()
}

// skipSettings moves past "a = 1, b = 'x'". It reports false at any other form.
func (p *parser) skipSettings() bool {
	for p.next() && p.accept("=") {
		p.accept("-", "+")
		if !p.next() || p.tok.kind == symbol || p.tok.kind == bare && !p.tok.is("TRUE", "FALSE") {
			return false
		}
		if p.peek(0).is(".", "-", "+", "(") { // the rest of 1. or 1e-3, or a call
			return false
		}
		if !p.accept(",") {
			return true
		}
	}
	return false
}
