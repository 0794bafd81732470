package scan

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"drawbar/internal/flow"
)

// JSONL reads {id, surface, text} lines and answers each, as soon as it is judged, with
// an {id, score, flagged} line. A line that it cannot judge is answered with {id, error},
// and the first such error is returned after the last line. Blank lines get no answer.
func JSONL(ctx context.Context, d flow.Detector, in io.Reader, out io.Writer) error {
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
			return fmt.Errorf("%d lines were not scanned, the first being %w", failures, firstErr)
		case errors.Is(l.err, io.EOF):
			return firstErr
		case l.err != nil && !errors.Is(l.err, errTooLarge):
			return fmt.Errorf("read line %d: %w", l.number, l.err)
		}
		answer, err := l.answer(d)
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
	r := bufio.NewReader(asText(in))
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
		if err != nil && !errors.Is(err, errTooLarge) {
			return
		}
	}
}

// readLine reads past a line that is too large without keeping it.
func readLine(r *bufio.Reader) ([]byte, error) {
	var data []byte
	for {
		part, err := r.ReadSlice('\n')
		if len(data) <= maxText {
			data = append(data, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(data) > maxText:
			return nil, errTooLarge
		case errors.Is(err, io.EOF) && len(data) > 0:
			return data, nil
		default:
			return data, err
		}
	}
}

// answer returns the line to write, even with an error.
func (l line) answer(d flow.Detector) (string, error) {
	fields, err := l.fields()
	id := fields["id"]
	if id == nil {
		id = json.RawMessage("null")
	}
	var verdict flow.Verdict
	if err == nil {
		verdict, err = judge(d, fields)
	}
	if err != nil {
		err = fmt.Errorf("line %d: %w", l.number, err)
		return fmt.Sprintf(`{"id":%s,"error":%s}`+"\n", id, asciiJSON(err.Error())), err
	}
	return fmt.Sprintf(`{"id":%s,"score":%g,"flagged":%t}`+"\n", id, verdict.Score, verdict.Flagged()), nil
}

func (l line) fields() (map[string]json.RawMessage, error) {
	if l.err != nil {
		return nil, l.err
	}
	var fields map[string]json.RawMessage // a struct would also take "TEXT" for "text"
	err := json.Unmarshal(l.data, &fields)
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	}
	if err != nil || fields == nil {
		return nil, errors.New("not a JSON object")
	}
	return fields, nil
}

func judge(d flow.Detector, fields map[string]json.RawMessage) (flow.Verdict, error) {
	var text *string
	if json.Unmarshal(fields["text"], &text) != nil || text == nil {
		return flow.Verdict{}, errors.New(`"text" is missing or not a string`)
	}
	surface := flow.ToolResult
	if raw, given := fields["surface"]; given && json.Unmarshal(raw, &surface) != nil {
		return flow.Verdict{}, errors.New(`"surface" is not a string`)
	}
	if surface != flow.ToolResult && surface != flow.Rules && surface != flow.ToolDescription {
		return flow.Verdict{}, fmt.Errorf("unknown surface %.40q: want %s, %s or %s", surface, flow.ToolResult, flow.Rules, flow.ToolDescription)
	}
	return d.Scan(surface, *text)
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
