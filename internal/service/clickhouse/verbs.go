package clickhouse

import "drawbar/internal/flow"

// verbs holds the word that each statement starts with, and its mildest effect.
var verbs = map[string]flow.Effect{
	"SELECT": flow.Read, "WITH": flow.Read, "FROM": flow.Read, "SHOW": flow.Read, "DESCRIBE": flow.Read,
	"DESC": flow.Read, "EXISTS": flow.Read, "EXPLAIN": flow.Read, "CHECK": flow.Read, "WATCH": flow.Read,
	"USE": flow.Read, "SET": flow.Read,

	"INSERT": flow.Write, "UPDATE": flow.Write, "COPY": flow.Write, "CREATE": flow.Write, "ALTER": flow.Write,
	"ATTACH": flow.Write, "DETACH": flow.Write, "UNDROP": flow.Write, "RENAME": flow.Write, "EXCHANGE": flow.Write,
	"OPTIMIZE": flow.Write, "SYSTEM": flow.Write, "KILL": flow.Write, "GRANT": flow.Write, "REVOKE": flow.Write,
	"MOVE": flow.Write, "BACKUP": flow.Write, "RESTORE": flow.Write, "SNAPSHOT": flow.Write, "EXECUTE": flow.Write,
	"BEGIN": flow.Write, "START": flow.Write, "COMMIT": flow.Write, "ROLLBACK": flow.Write,

	"DROP": flow.Destructive, "TRUNCATE": flow.Destructive, "DELETE": flow.Destructive, "REPLACE": flow.Destructive,
}

// byVerb classes the statement that starts at the current token.
func (p *parser) byVerb() {
	p.takesRows = p.tok.is("INSERT", "WITH")
	p.skipPreamble()
	effect, known := verbs[p.tok.word]
	if !known {
		effect = flow.Write
		p.invalid = p.invalid || len(p.statements) == 0 && p.effect == flow.Read
	}
	p.verb = p.tok.word
	p.raise(effect)

	switch p.verb {
	case "INSERT":
		p.insert()
	case "DROP", "TRUNCATE":
		p.drop()
	case "ALTER":
		p.alter()
	case "CREATE", "ATTACH":
		p.create()
	case "OPTIMIZE":
		p.optimize()
	case "SYSTEM":
		p.system()
	case "SET":
		if p.accept("DEFAULT") { // SET DEFAULT ROLE is stored; the rest end with the session
			p.raise(flow.Write)
		}
	case "EXPLAIN":
		// Other kinds set up an insert's destination, which may create a file.
		if !p.accept("AST", "SYNTAX") {
			p.query()
		}
	default:
		p.query()
	}
}

// skipPreamble moves past brackets and EXECUTE AS user.
func (p *parser) skipPreamble() {
	for {
		if p.tok.is("EXECUTE") && p.accept("AS") {
			p.raise(flow.Write)
			for p.skipItem(); p.accept("@"); {
				p.skipItem()
			}
		} else if !p.tok.is("(") {
			return
		}
		if !p.next() {
			return
		}
	}
}

func (p *parser) query() {
	for p.next() {
		switch {
		case p.tok.is("INSERT") && p.peek(0).is("INTO") && !p.peek(1).is("OUTFILE"):
			p.raise(flow.Write)
			p.insert()
		case p.tok.is("INSERT") && p.peek(0).is("INTO"), p.tok.is("INTO") && p.peek(0).is("OUTFILE"):
			p.raise(flow.Write)
		}
	}
}

// drop notices the end of a nested comment that an old server would stumble on.
// Other statements take expressions, in which * / 1 parses.
func (p *parser) drop() {
	for p.next() {
		p.invalid = p.invalid || !p.inserts && p.prev.is("*") && p.tok.is("/")
	}
}

func (p *parser) optimize() {
	p.accept("TABLE")
	for p.skipName(); p.next(); {
		if p.tok.is("DEDUPLICATE", "CLEANUP") {
			p.raise(flow.Destructive)
		}
	}
}

func (p *parser) system() {
	switch {
	// Stopping the server loses what is held in memory; the other two delete backups.
	case p.accept("SHUTDOWN", "KILL", "UNFREEZE", "UNLOCK"):
		p.raise(flow.Destructive)
	case p.accept("DROP", "CLEAR"):
		for p.peek(0).kind == bare && !p.peek(0).is("REPLICA") && p.next() {
			if p.tok.is("CACHE", "CACHES") {
				return
			}
		}
		p.raise(flow.Destructive)
	}
}
