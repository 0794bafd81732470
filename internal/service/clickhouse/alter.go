package clickhouse

import "drawbar/internal/flow"

// commands holds the word that each command of ALTER TABLE starts with.
var commands = map[string]flow.Effect{
	"ADD": flow.Write, "MODIFY": flow.Write, "ALTER": flow.Write, "RENAME": flow.Write, "COMMENT": flow.Write,
	"UPDATE": flow.Write, "MATERIALIZE": flow.Write, "REMOVE": flow.Write, "RESET": flow.Write, "REWRITE": flow.Write,
	"ATTACH": flow.Write, "DETACH": flow.Write, "MOVE": flow.Write, "FETCH": flow.Write, "FREEZE": flow.Write,
	"FORGET": flow.Write, "APPLY": flow.Write, "REFRESH": flow.Write,

	"DELETE": flow.Destructive, "DROP": flow.Destructive, "CLEAR": flow.Destructive, "REPLACE": flow.Destructive,
	"UNFREEZE": flow.Destructive, "UNLOCK": flow.Destructive, // delete backups
	"EXECUTE": flow.Destructive, // expires a data lake's snapshots and files
}

func (p *parser) alter() {
	if p.accept("USER", "ROLE", "QUOTA", "POLICY", "ROW", "MASKING", "SETTINGS", "PROFILE") {
		return // their DROP clauses undo what can be put back
	}
	if p.accept("NAMED") {
		for p.next() {
			if p.tok.is("DELETE") && !p.peek(0).is("=", "SET", "DELETE") {
				p.raise(flow.Destructive)
			}
		}
		return
	}
	p.accept("TEMPORARY", "LIVE")
	p.accept("TABLE", "DATABASE", "VIEW")
	p.skipName()
	if p.accept("ON") && p.accept("CLUSTER") {
		p.skipItem()
	}
	for more := p.command(true); more; {
		more = p.command(false)
	}
}

// command reads as far as a comma, and reports whether there was one. The comma
// may belong to a list within the command, so only the first word must be known.
func (p *parser) command(first bool) bool {
	outer := p.depth()
	p.accept("(")
	if !p.next() {
		return false
	}
	head, depth := p.tok, min(p.depth(), outer+1)
	effect, known := commands[head.word]
	switch {
	case first && !known, head.is("APPLY") && p.peek(0).is("DELETED"), head.is("MATERIALIZE") && p.peek(0).is("TTL"):
		p.raise(flow.Destructive)
	case known && !p.peek(0).is("=", ",", "."):
		p.raise(effect)
	}
	modifies := head.is("MODIFY", "ALTER") && !p.peek(0).is("QUERY", "ORDER", "SAMPLE", "SETTING")
	if modifies && p.accept("COLUMN") {
		if p.peek(0).is("IF") && p.peek(1).is("EXISTS") {
			p.next()
			p.next()
		}
		p.skipName()
	}
	for p.next() {
		switch {
		case p.tok.is(",") && p.depth() <= outer:
			return true
		// A new TTL deletes at once whatever is already older.
		case modifies && p.tok.is("TTL") && p.depth() == depth && !p.removesTTL():
			p.raise(flow.Destructive)
		}
	}
	return false
}

// removesTTL tells REMOVE TTL from "DEFAULT remove TTL day + 1".
func (p *parser) removesTTL() bool {
	return p.prev.is("REMOVE") && (p.atEnd() || p.peek(0).is(",", ")"))
}
