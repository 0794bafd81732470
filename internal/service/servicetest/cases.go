// Package servicetest tests a [flow.Service] from text files, so that a new
// case needs no Go. A file holds any number of cases:
//
//	# A comment, anywhere but in a request.
//	=== a body's dry run counts
//	DELETE https://kube.test/api/v1/namespaces/shop/pods/web
//	Content-Type: application/json
//
//	{"dryRun": ["All"]}
//	---
//	read: delete pods/web in namespace shop (dry run)
//
// After "---" comes a line "EFFECT: SUMMARY" for each operation, in order.
// These lines may follow one, and describe it:
//
//	scope: TEXT     its scope; not checked if left out
//	unread: TEXT    part of why it was not fully read; if left out, it must have been
//	detail: TEXT    part of its detail; may be repeated
//	hides: TEXT     in none of its summary, detail and error; may be repeated
//
// A line "match: host", "match: shape" or "match: none" checks Match. A case
// with no operation checks nothing else.
//
// A body is sent as written, without its last line end. With the header
// "Test-Body: quoted" each of its lines is a Go string, which can hold any byte.
// With "Content-Encoding: gzip" it is compressed.
package servicetest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"drawbar/internal/flow"
)

type testCase struct {
	name    string
	place   string // "file:line"
	method  string
	url     string
	headers []string // names and values in turn
	body    []byte
	match   *flow.Match
	want    []expectation
}

type expectation struct {
	effect, summary string
	scope           *string
	unread          string
	details, hidden []string
}

var matches = map[string]flow.Match{"none": flow.NoMatch, "shape": flow.ByShape, "host": flow.ByHost}

func parse(file, text string) ([]testCase, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	blocks := strings.Split("\n"+text, "\n=== ")
	for line := range strings.Lines(blocks[0]) {
		if !skipped(line) {
			return nil, fmt.Errorf(`%s: %q comes before the first "=== NAME"`, file, strings.TrimSpace(line))
		}
	}
	var cases []testCase
	line := strings.Count(blocks[0], "\n") + 1
	for _, block := range blocks[1:] {
		c := testCase{place: fmt.Sprintf("%s:%d", file, line)}
		if err := c.read(block); err != nil {
			return nil, fmt.Errorf("%s: %w", c.place, err)
		}
		cases, line = append(cases, c), line+strings.Count(block, "\n")+1
	}
	return cases, nil
}

func skipped(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func (c *testCase) read(block string) error {
	c.name, block, _ = strings.Cut(block, "\n")
	// The last one, since a YAML body may hold "---" too.
	end := strings.LastIndex(block, "\n---\n")
	if end < 0 {
		return errors.New(`the case has no line "---"`)
	}
	if err := c.readRequest(block[:end]); err != nil {
		return err
	}
	for line := range strings.Lines(block[end+len("\n---\n"):]) {
		if skipped(line) {
			continue
		}
		key, value, _ := strings.Cut(line, ":")
		if err := c.expect(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return err
		}
	}
	if c.match == nil && len(c.want) == 0 {
		return errors.New("the case expects nothing")
	}
	return nil
}

func (c *testCase) readRequest(text string) (err error) {
	head, body, _ := strings.Cut(text, "\n\n")
	first, headers, _ := strings.Cut(head, "\n")
	var ok, zipped bool
	if c.method, c.url, ok = strings.Cut(first, " "); !ok {
		return fmt.Errorf(`%q is not "METHOD URL"`, first)
	}
	for line := range strings.Lines(headers) {
		line = strings.TrimSpace(line)
		name, value, ok := strings.Cut(line, ": ")
		switch {
		case !ok:
			return fmt.Errorf("%q is not a header: a body follows an empty line", line)
		case line == "Test-Body: quoted":
			if body, err = unquote(body); err != nil {
				return err
			}
		default:
			zipped = zipped || line == "Content-Encoding: gzip"
			c.headers = append(c.headers, name, value)
		}
	}
	if c.body = []byte(body); zipped {
		c.body, err = compress(c.body)
	}
	return err
}

func (c *testCase) expect(key, value string) error {
	switch key {
	case "read", "write", "destructive":
		c.want = append(c.want, expectation{effect: key, summary: value})
		return nil
	case "match":
		match, ok := matches[value]
		if !ok {
			return fmt.Errorf("match %q is not host, shape or none", value)
		}
		c.match = &match
		return nil
	}
	if len(c.want) == 0 {
		return fmt.Errorf("%q is not read, write, destructive or match", key)
	}
	switch last := &c.want[len(c.want)-1]; key {
	case "scope":
		last.scope = &value
	case "unread":
		last.unread = value
	case "detail":
		last.details = append(last.details, value)
	case "hides":
		last.hidden = append(last.hidden, value)
	default:
		return fmt.Errorf("%q is not an effect, match, scope, unread, detail or hides", key)
	}
	return nil
}

func unquote(lines string) (string, error) {
	var body strings.Builder
	for line := range strings.Lines(lines) {
		piece, err := strconv.Unquote(strings.TrimSpace(line))
		if err != nil {
			return "", fmt.Errorf("read %s as a Go string: %w", strings.TrimSpace(line), err)
		}
		body.WriteString(piece)
	}
	return body.String(), nil
}

func compress(content []byte) ([]byte, error) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(content)
	err = errors.Join(err, w.Close())
	return zipped.Bytes(), err
}
