package elastic

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"drawbar/internal/flow"
	"drawbar/internal/service/call"
)

const (
	maxBulk  = 512 << 20  // five times the servers' default http.max_content_length
	maxLines = 20_000_000 // twice what fits in that default
)

// bulk follows the server's reading of the body: an action line, and then,
// unless it is a delete, a line that is its document whatever that looks like.
func bulk(t target, start int) verdict {
	r := t.request
	if isBinary(contentType(r)) {
		return unread(errBinary)
	}
	tooLarge := fmt.Errorf("the bulk body is %w: the limit is %d MiB, after decompression", flow.ErrTooLarge, maxBulk>>20)
	if r.Length > maxBulk {
		return unread(tooLarge)
	}
	body, err := r.Body.Open()
	if err != nil {
		return unread(err)
	}
	defer body.Close()

	limited := &io.LimitedReader{R: body, N: maxBulk + 1}
	b := bulkReader{lines: bufio.NewReader(limited), worst: write}
	if start == 1 { // with more segments, the index cannot be told from a type or a prefix
		b.index = t.path[0]
	}
	for err == nil {
		err = b.action()
	}
	switch {
	case limited.N == 0:
		return unread(tooLarge)
	case err != io.EOF: //nolint:errorlint // a wrapped EOF is a body cut short
		return unread(fmt.Errorf("read line %d of the bulk body: %w", b.line, err))
	}
	b.worst.note = b.tally.String()
	return b.worst
}

type bulkReader struct {
	lines *bufio.Reader
	line  int    // the number of the last one read
	text  []byte // reused for each line that is kept
	index string // for actions that name none
	tally tally
	worst verdict
}

// action reads one action, with its document.
func (b *bulkReader) action() error {
	line, err := b.next(true)
	if err != nil || len(bytes.Trim(line, " \t\r\n")) == 0 {
		return err
	}
	verb, index, err := parseAction(line)
	if err != nil {
		return err
	}
	if index == "" {
		index = b.index
	}
	switch verb {
	case deleting:
		b.worst = b.worst.or(destructive(""))
	case updating:
		verb, err = b.update()
	default:
		_, err = b.next(false)
	}
	b.tally.add(verb, index)
	return err
}

func (b *bulkReader) update() (verb, error) {
	line, err := b.next(true)
	if err != nil {
		return updating, err
	}
	var update struct {
		Script any `json:"script"`
	}
	if call.Unmarshal(line, &update) != nil {
		return updating, errors.New("the update is not strict JSON")
	}
	v := scripted(map[string]any{"script": update.Script})
	if b.worst = b.worst.or(v); v.effect == flow.Destructive {
		return maybeDeleting, nil
	}
	return updating, nil
}

// next returns the next line if keep is set, and otherwise skips it, however long.
func (b *bulkReader) next(keep bool) ([]byte, error) {
	b.line++
	b.text = b.text[:0]
	for {
		piece, err := b.lines.ReadSlice('\n')
		if keep {
			b.text = append(b.text, piece...)
		}
		switch {
		case len(b.text) > maxBody:
			return nil, fmt.Errorf("it is %w: the limit for an action or an update is %d MiB", flow.ErrTooLarge, maxBody>>20)
		case b.line > maxLines:
			return nil, fmt.Errorf("the body is %w: the limit is %d lines", flow.ErrTooLarge, maxLines)
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err == io.EOF && len(b.text) > 0:
			err = nil
		}
		return bytes.TrimPrefix(b.text, byteOrderMark), err
	}
}

var errAction = errors.New("it is not exactly one index, create, update or delete action in strict JSON")

func parseAction(line []byte) (verb verb, index string, err error) {
	var actions map[string]struct {
		Index string `json:"_index"`
	}
	if call.Unmarshal(line, &actions) == nil && len(actions) == 1 {
		for name, action := range actions {
			if verb, ok := verbs[name]; ok {
				return verb, action.Index, nil
			}
		}
	}
	return 0, "", errAction
}
