package scan

import (
	"encoding/json"
	"fmt"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

// text reports r to a person. Clean, trusted and binary files are only counted.
func (r result) text() string {
	var b strings.Builder
	path := plain.Line(r.path)
	switch r.status {
	case unread:
		fmt.Fprintf(&b, "%s: NOT READ: %s\n", path, plain.Line(r.reason))
	case passed:
		fmt.Fprintf(&b, "%s: passed over: %s\n", path, r.reason)
	}
	for _, s := range r.verdict.Signals {
		label := "review"
		if s.Severity == flow.High {
			label = "FLAG"
		}
		fmt.Fprintf(&b, "%s:%d: %s %s%s\n    %s\n", path, s.Line, label, s, r.place(), shown(s.Passage))
		if s.Decoded != "" {
			fmt.Fprintf(&b, "    hidden text: %s\n", plain.Quote(s.Decoded))
		}
	}
	return b.String()
}

func (r result) place() string {
	if r.surface == flow.Rules {
		return " in a rules file"
	}
	return ""
}

var invisibleRun = lazy.Regexp(`((?:<U\+[0-9A-F]+>){3})(?:<U\+[0-9A-F]+>)+`)

// shown escapes a passage, and shortens the rows of escapes that would bury its words.
func shown(passage string) string {
	return invisibleRun().ReplaceAllString(plain.Line(passage), "$1…")
}

type fileJSON struct {
	Path    string       `json:"path"`
	Status  status       `json:"status"`
	Reason  string       `json:"reason,omitempty"`
	Surface flow.Surface `json:"surface,omitempty"`
	Score   float64      `json:"score,omitempty"`
	Signals []signalJSON `json:"signals,omitempty"`
}

type signalJSON struct {
	Name     string        `json:"name"`
	Severity flow.Severity `json:"severity"`
	Line     int           `json:"line"`
	Passage  string        `json:"passage"`
	Decoded  string        `json:"decoded,omitempty"`
}

// json reports r to a program. Clean and trusted files are only counted.
func (r result) json() string {
	if r.status == clean || r.status == trusted {
		return ""
	}
	file := fileJSON{Path: r.path, Status: r.status, Reason: r.reason, Score: r.verdict.Score}
	for _, s := range r.verdict.Signals {
		file.Surface = r.surface
		file.Signals = append(file.Signals, signalJSON(s))
	}
	return safeJSON(file) + "\n"
}

// safeJSON encodes v with nothing in it that a terminal would act on or hide.
func safeJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil { // only a score that is not a number
		return safeJSON(map[string]string{"error": err.Error()})
	}
	return plain.JSON(data)
}
