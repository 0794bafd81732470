package scan

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

type object = map[string]any

// A sarifLog gathers one run in the form of SARIF 2.1.0.
type sarifLog struct {
	signals                       []string // the names of the rules
	rules, results, notifications []object
}

func (l *sarifLog) add(r result) {
	switch r.status {
	case unread:
		l.notify("error", "Not read: ", r)
	case passed:
		l.notify("note", "Passed over: ", r)
	}
	for _, s := range r.verdict.Signals {
		text := s.Name + r.place() + ": " + shown(s.Passage)
		if s.Decoded != "" {
			text += " Hidden text: " + plain.Quote(s.Decoded)
		}
		l.results = append(l.results, object{
			"ruleId": s.Name, "ruleIndex": l.rule(s), "level": sarifLevel(s), "message": sarifMessage(text),
			"locations":  sarifLocations(r.path, s.Line),
			"properties": object{"surface": r.surface, "score": r.verdict.Score},
		})
	}
}

func (l *sarifLog) notify(level, what string, r result) {
	l.notifications = append(l.notifications, object{
		"level": level, "message": sarifMessage(what + plain.Line(r.reason)), "locations": sarifLocations(r.path, 0),
	})
}

// rule returns the index of the signal's rule, which it adds on first use.
func (l *sarifLog) rule(s flow.Signal) int {
	if i := slices.Index(l.signals, s.Name); i >= 0 {
		return i
	}
	description := "Text to review before an agent reads it: "
	if s.Severity == flow.High {
		description = "Possible prompt injection: "
	}
	l.signals = append(l.signals, s.Name)
	l.rules = append(l.rules, object{
		"id": s.Name, "shortDescription": sarifMessage(description + strings.ReplaceAll(s.Name, "_", " ")),
		"defaultConfiguration": object{"level": sarifLevel(s)}, "properties": object{"tags": []string{"security"}},
	})
	return len(l.rules) - 1
}

func (l *sarifLog) document(version string, summary Summary) object {
	driver := object{"name": "Drawbar", "rules": orEmpty(l.rules)}
	if version != "" {
		driver["version"] = version
	}
	return object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": driver},
		"results":     orEmpty(l.results),
		"invocations": []object{{"executionSuccessful": summary.Unread == 0, "toolExecutionNotifications": orEmpty(l.notifications)}},
		"properties":  object{"summary": summary},
	}}}
}

// orEmpty avoids null, which in SARIF says that the tool did not run.
func orEmpty(list []object) []object { return append([]object{}, list...) }

func sarifLevel(s flow.Signal) string {
	if s.Severity == flow.High {
		return "error"
	}
	return "note"
}

// In a message, brackets would make a link and braces a placeholder (sections 3.11.5 and 3.11.6).
var messageEscaper = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `]`, `\]`, `{`, `{{`, `}`, `}}`)

func sarifMessage(text string) object { return object{"text": messageEscaper.Replace(text)} }

func sarifLocations(path string, line int) []object {
	location := object{"artifactLocation": object{"uri": sarifURI(path)}}
	if line > 0 {
		location["region"] = object{"startLine": line}
	}
	return []object{{"physicalLocation": location}}
}

// sarifURI is relative for what lies in the current folder, as code scanning services expect.
func sarifURI(path string) string {
	if dir, err := os.Getwd(); err == nil && !filepath.IsLocal(path) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
			path = inside
		}
	}
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
	}
	return uri.String()
}
