package clickhouse

import (
	"errors"
	"fmt"
	"slices"

	"drawbar/internal/flow"
)

const (
	maxDepth      = 10_000 // ten times the server's default max_parser_depth
	maxStatements = 20     // that are shown; all are classed
	maxReadings   = 16
)

// A statement is a stretch of the text, and what it would do.
type statement struct {
	reading    reading
	start, end int
	effect     flow.Effect
	decisive   int  // the offset of what gave it that effect
	rows       bool // rows follow end
	unread     error
}

// classify returns the statements in t under the worst reading. truncates says
// that the request's settings make an insert replace what is there.
func classify(t *text, truncates bool) []statement {
	var worst []statement
	readings := []reading{current}
	for i := 0; i < len(readings); i++ {
		p := parser{lexer: lexer{text: t, reading: readings[i]}, truncates: truncates}
		p.parse()
		if i == 0 || !p.rejected() && worstOf(p.statements) < worstOf(worst) {
			worst = p.statements
		}
		if worstOf(worst) == flow.Destructive {
			break
		}
		for _, other := range p.others() {
			if !slices.Contains(readings, other) {
				readings = append(readings, other)
			}
		}
		if len(readings) > maxReadings || len(readings)*len(t.kept) > 4*maxSQL {
			worst[0].effect, worst[0].unread = flow.Destructive, errors.New("servers would read the SQL in too many different ways")
			break
		}
	}
	return worst
}

func worstOf(statements []statement) flow.Effect {
	worst := flow.Read
	for _, s := range statements {
		worst = min(worst, s.effect)
	}
	return worst
}

// A parser knows only as much grammar as decides an effect. It does not
// validate: where a word may be a keyword or a name, it takes the worse.
type parser struct {
	lexer
	truncates  bool
	statements []statement

	ahead   []token
	invalid bool // it found what no server runs
	inserts bool // it found an insert, after which a server ignores what it cannot parse

	state
}

// state is what a parser knows of the statement that it is in.
type state struct {
	statement
	verb       string
	prev, tok  token
	frames     []frame // the statement's, and one for each open bracket
	takesRows  bool    // it is not inside EXPLAIN or the like, whose clauses may follow an insert's
	maybeRows  bool
	truncating *token // the setting that makes an insert replace what is there
}

func (p *parser) parse() {
	for {
		p.parseStatement()
		if p.rows || p.peek(0).kind == nothing {
			return
		}
		if p.take().is("PARALLEL") {
			p.take()
		} else if !p.inserts && p.peek(0).kind != nothing && !p.peek(0).is(";") {
			p.invalid = true // HTTP takes one statement, but a gateway may split them
		}
	}
}

// rejected reports whether a server with this reading would run nothing.
func (p *parser) rejected() bool {
	var syntax syntaxError
	return p.missed == nil && (p.invalid || errors.As(p.err, &syntax) && !p.maybeRows)
}

func (p *parser) parseStatement() {
	start := p.peek(0).start
	p.state = state{
		statement: statement{reading: p.reading, start: start, end: start, effect: flow.Read},
		frames:    append(p.frames[:0], frame{}),
	}
	if p.next() {
		p.byVerb()
	}
	for p.next() { // for what it notices on the way
	}
	p.settleTruncation()

	var syntax syntaxError
	switch {
	case p.missed != nil:
		p.giveUp(p.missed)
	case p.err != nil && !p.rows && (!p.maybeRows || !errors.As(p.err, &syntax)):
		p.giveUp(p.err)
	}
	if p.end > p.start || p.unread != nil {
		p.keep(p.statement)
	}
}

// keep makes room for a statement that is worse than one already kept.
func (p *parser) keep(s statement) {
	if len(p.statements) == maxStatements {
		milder := slices.IndexFunc(p.statements, func(kept statement) bool { return kept.effect > s.effect })
		if milder < 0 {
			return
		}
		p.statements = slices.Delete(p.statements, milder, milder+1)
	}
	p.statements = append(p.statements, s)
}

// raise makes the statement at least as bad as effect, because of the current token.
func (p *parser) raise(effect flow.Effect) { p.raiseAt(p.tok, effect) }

func (p *parser) raiseAt(t token, effect flow.Effect) {
	if effect < p.effect {
		p.effect, p.decisive = effect, t.start
	}
}

func (p *parser) giveUp(why error) {
	if p.raise(flow.Destructive); p.unread == nil {
		p.unread = why
	}
}

func (p *parser) peek(n int) token {
	for len(p.ahead) <= n {
		p.ahead = append(p.ahead, p.lexer.next())
	}
	return p.ahead[n]
}

func (p *parser) take() token {
	t := p.peek(0)
	p.ahead = slices.Delete(p.ahead, 0, 1)
	return t
}

// next moves to the statement's next token, if it has one. Whatever counts in
// any kind of statement is noticed here.
func (p *parser) next() bool {
	if p.rows || p.atEnd() {
		return false
	}
	p.prev, p.tok = p.tok, p.take()
	p.end = p.tok.end
	switch {
	case p.tok.is("(", "[", "{") && len(p.frames) > maxDepth:
		p.err = fmt.Errorf("read the SQL: its brackets nest more than %d deep", maxDepth)
	case p.tok.is("(", "[", "{"):
		p.noticeCall()
		p.frames = append(p.frames, frame{})
	case p.tok.is(")", "]", "}"):
		p.frames = p.frames[:max(len(p.frames)-1, 1)]
	default:
		p.noticeSource()
		p.noticeSetting()
	}
	return true
}

func (p *parser) atEnd() bool {
	t := p.peek(0)
	return t.kind == nothing || t.is(";") ||
		t.is("PARALLEL") && p.peek(1).is("WITH") && !p.peek(2).is("FILL", "TOTALS", "ROLLUP", "CUBE", "TIES")
}

// accept moves to the next token if it is one of words.
func (p *parser) accept(words ...string) bool { return p.peek(0).is(words...) && p.next() }

func (p *parser) depth() int { return len(p.frames) - 1 }

// skipItem moves past one token, or one bracket and all that it holds.
func (p *parser) skipItem() {
	depth := p.depth()
	for p.next() {
		if p.depth() <= depth {
			return
		}
	}
}

// skipName moves past db.table, either part of which may be {a:Parameter}.
func (p *parser) skipName() {
	for p.skipItem(); p.accept("."); {
		p.skipItem()
	}
}
