// Package jsonl answers JSON lines with JSON lines, for the batch form of a command.
package jsonl

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drawbar/internal/plain"
)

// MaxLine is the size of the longest line, in bytes of UTF-8.
const MaxLine = 64 << 20

// ErrTooLarge is the error for a longer line.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxLine>>20)

// Fields is one line's object. A struct would also take "TEXT" for "text".
type Fields map[string]json.RawMessage

// Answer writes, for each line as soon as it is read, its id and the fields of the struct
// that judge returns. A line that cannot be judged is answered with {id, error}, and
// the first such error is returned after the last line. Blank lines get no answer.
func Answer(ctx context.Context, in io.Reader, out io.Writer, judge func(Fields) (any, error)) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines := make(chan line)
	go readLines(ctx, in, lines) // apart, so that an idle input does not hold up cancellation

	var firstErr error
	for failures := 0; ; {
		var l line
		select {
		case <-ctx.Done():
			return ctx.Err()
		case l = <-lines:
		}
		switch {
		case errors.Is(l.err, io.EOF) && failures > 1:
			return fmt.Errorf("%d lines were not answered, the first being %w", failures, firstErr)
		case errors.Is(l.err, io.EOF):
			return firstErr
		case l.err != nil && !errors.Is(l.err, ErrTooLarge):
			return fmt.Errorf("read line %d: %w", l.number, l.err)
		}
		answer, err := l.answer(judge)
		if err != nil {
			if failures++; failures == 1 {
				firstErr = err
			}
		}
		if err := writeNow(out, answer); err != nil {
			return fmt.Errorf("write the answer to line %d: %w", l.number, err)
		}
	}
}

type line struct {
	number int
	data   []byte
	err    error
}

// readLines sends the lines that are not blank, then one with the error that ended them.
func readLines(ctx context.Context, in io.Reader, lines chan<- line) {
	r := bufio.NewReader(transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for number := 1; ; number++ {
		data, err := readLine(r)
		if err == nil && len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		select {
		case lines <- line{number, data, err}:
		case <-ctx.Done():
			return
		}
		if err != nil && !errors.Is(err, ErrTooLarge) {
			return
		}
	}
}

// readLine reads past a line that is too large without keeping it.
func readLine(r *bufio.Reader) ([]byte, error) {
	var data []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(data) <= MaxLine {
			data = append(data, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(data) > MaxLine:
			return nil, ErrTooLarge
		case errors.Is(err, io.EOF) && len(data) > 0:
			return data, nil
		default:
			return data, err
		}
	}
}

// answer returns the line to write, even with an error.
func (l line) answer(judge func(Fields) (any, error)) (string, error) {
	fields, err := l.fields()
	id := fields["id"]
	if id == nil {
		id = json.RawMessage("null")
	}
	var answer any
	var encoded []byte
	if err == nil {
		answer, err = judge(fields)
	}
	if err == nil {
		encoded, err = json.Marshal(answer)
	}
	if err != nil {
		err = fmt.Errorf("line %d: %w", l.number, err)
		encoded, _ = json.Marshal(map[string]string{"error": err.Error()}) // strings always encode
	}
	return plain.JSON(fmt.Appendf(nil, `{"id":%s,%s`, id, encoded[1:])) + "\n", err
}

func (l line) fields() (Fields, error) {
	if l.err != nil {
		return nil, l.err
	}
	var fields Fields
	err := json.Unmarshal(l.data, &fields)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if err != nil || fields == nil {
		return nil, errors.New("not a JSON object")
	}
	return fields, nil
}

func writeNow(out io.Writer, text string) error {
	if _, err := io.WriteString(out, text); err != nil {
		return err
	}
	if buffered, ok := out.(interface{ Flush() error }); ok {
		return buffered.Flush()
	}
	return nil
}
