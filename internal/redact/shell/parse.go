package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits, past which a command is not read. The parser recurses once for each level of nesting.
const (
	maxSize   = 256 << 10 // Linux passes a shell 128 KiB at most
	maxLevels = 20_000    // brackets, nested or not
	maxStages = 64
)

// A stage is one program of a pipeline.
type stage struct {
	name    string
	args    []word
	input   word     // a here-document or here-string
	reads   []string // files given with <
	outputs []string // files given with >
}

// A pipeline is stages that run in one folder.
type pipeline struct {
	stages []stage
	dir    string
}

type parsed struct {
	source    string
	holes     []*Hole
	pipelines []pipeline
	dir       string
	plain     bool
	moved     bool // by cd
}

func parse(dir, command string, holes []*Hole) *parsed {
	p := &parsed{source: command, holes: holes, dir: dir}
	if len(command) > maxSize || strings.Count(command, "(")+strings.Count(command, "{") > maxLevels {
		return p
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return p
	}
	p.plain = true
	for _, stmt := range file.Stmts {
		p.list(stmt)
	}
	if !p.plain && len(holes) > 0 {
		p.quoteAll(file)
	}
	return p
}

// list flattens commands joined by && and ||.
func (p *parsed) list(stmt *syntax.Stmt) {
	if joined, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && (joined.Op == syntax.AndStmt || joined.Op == syntax.OrStmt) {
		p.plain = p.plain && !stmt.Background
		p.list(joined.X)
		p.list(joined.Y)
		return
	}
	stages := p.stages(stmt, nil)
	if len(stages) > maxStages {
		p.plain = false
		return
	}
	if len(stages) == 1 && stages[0].name == "cd" {
		p.changeFolder(stages[0])
		return
	}
	p.pipelines = append(p.pipelines, pipeline{stages, p.dir})
}

// changeFolder follows a cd that comes first. A later one may be skipped by && or ||.
func (p *parsed) changeFolder(cd stage) {
	if len(p.pipelines) > 0 || p.moved || len(cd.args) != 1 || len(cd.outputs) > 0 || !cd.args[0].isFile() {
		p.plain = false
		return
	}
	to := cd.args[0].value
	if !path.IsAbs(to) && !strings.HasPrefix(to, "~") {
		to = path.Join(p.dir, to)
	}
	p.dir, p.moved = to, true
}

func (p *parsed) stages(stmt *syntax.Stmt, stages []stage) []stage {
	p.plain = p.plain && !stmt.Background && !stmt.Coprocess
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		return p.stages(pipe.Y, p.stages(pipe.X, stages))
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 || len(call.Args) == 0 {
		p.plain = false
		return append(stages, stage{})
	}
	s := stage{name: p.word(call.Args[0]).value}
	for _, arg := range call.Args[1:] {
		s.args = append(s.args, p.word(arg))
	}
	for _, redirect := range stmt.Redirs {
		p.redirect(&s, redirect)
	}
	return append(stages, s)
}

func (p *parsed) redirect(s *stage, r *syntax.Redirect) {
	target := p.word(r.Word)
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		p.plain = p.plain && r.N == nil
		s.input = p.document(r)
	case syntax.WordHdoc:
		p.plain = p.plain && r.N == nil
		s.input = target
	case syntax.DplOut:
		p.plain = p.plain && slices.Contains([]string{"1", "2"}, target.value)
	case syntax.RdrIn:
		p.plain = p.plain && target.isFile()
		s.reads = append(s.reads, target.value)
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob, syntax.RdrAll, syntax.AppAll:
		if target.value != "/dev/null" {
			p.plain = p.plain && target.isFile()
			s.outputs = append(s.outputs, target.value)
		}
	default:
		p.plain = false
	}
}
