// Package shell works out what a command does with a word, and how to quote the word there. It knows
// a few programs that only read and write local files; of any other it promises nothing.
package shell

import "slices"

// A Hole is a name in a command that is to give way to other text. The caller sets the first three fields.
type Hole struct {
	At   int
	Name string // letters, digits and underscores
	Text string // Fill escapes it

	Quoted bool     // the program that receives Text is known, and will read it as it was
	Sought bool     // it is only searched for
	Files  []string // that it is written to, and nowhere else
	Dir    string   // that their names start from
	Held   bool     // it is written only where the file has it already

	at    int                 // in the value of its word
	quote func(string) string // for the shell itself; nil where we cannot tell
}

// A Line is what a whole command does.
type Line struct {
	Plain   bool // it is only known programs with literal arguments
	Patches []Patch
}

// A Patch is the input of apply_patch.
type Patch struct {
	Dir, Text string
	Holes     []*Hole
}

// Fill escapes the text of each hole, which are in order, and says where it goes.
func Fill(dir, command string, holes []*Hole) Line {
	p := parse(dir, command, holes)
	line := Line{Plain: p.plain}
	for _, pipe := range p.pipelines {
		for i := range pipe.stages {
			line.Plain = pipe.follow(i, &line) && line.Plain
		}
	}
	for _, hole := range holes {
		if hole.quote == nil {
			hole.Quoted, hole.Sought, hole.Files = false, false, nil
			line.Plain = false
		} else {
			hole.Text = hole.quote(hole.Text)
		}
	}
	return line
}

// A Reading says where a command's output comes from.
type Reading struct {
	Local    bool   // from local files alone
	File     string // from this one alone, if any
	Searches bool   // from one search, which names the files
	Dir      string // that names start from
}

// Reads returns the source of a command's output.
func Reads(command string) Reading {
	p := parse("", command, nil)
	var files []string
	for _, pipe := range p.pipelines {
		for _, s := range pipe.stages {
			read, ok := s.sources()
			files, p.plain = append(append(files, read...), s.reads...), p.plain && ok
		}
	}
	if !p.plain || len(files) == 0 {
		return Reading{}
	}
	reading := Reading{Local: true, Dir: p.dir, Searches: len(p.pipelines) == 1 && p.pipelines[0].stages[0].searches()}
	if files = slices.Compact(files); len(files) == 1 {
		reading.File = files[0]
	}
	return reading
}
