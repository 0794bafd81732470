package scan

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"drawbar/internal/flow"
	"drawbar/internal/trust"
)

const (
	// maxText is the most text, in bytes of UTF-8, in one file.
	maxText = 64 << 20
	// sampleSize is how much of a file decides whether it is binary.
	sampleSize = 64 << 10
)

var (
	errIrregular = errors.New("not a regular file")
	errBinary    = errors.New("binary file")
	errTooLarge  = fmt.Errorf("larger than the limit of %d MiB", maxText>>20)
)

// asText reads UTF-8, or UTF-16 if a byte order mark says so.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
}

// read returns the file's text, or else gives r a status.
func (r result) read() (string, result) {
	text, err := readFile(r.path, r.surface == flow.Rules || isProse(r.path))
	switch {
	case errors.Is(err, errBinary):
		r.status = binary
	case err != nil:
		r = r.failed(err)
	}
	return text, r
}

func scanFile(d flow.Detector, list *trust.List, r result) result {
	text, r := r.read()
	if r.status != "" {
		return r
	}
	if list.Has(text) {
		r.status = trusted
		return r
	}
	var err error
	r.verdict, err = d.Scan(r.surface, text)
	switch {
	case err != nil:
		return r.failed(err)
	case r.verdict.Flagged():
		r.status = flagged
	case len(r.verdict.Signals) > 0:
		r.status = review
	default:
		r.status = clean
	}
	return r
}

// readFile returns a file's text. One that is text by its name is never taken for binary.
func readFile(path string, textByName bool) (string, error) {
	// Without O_NONBLOCK, opening a named pipe waits for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errIrregular
	}

	var text strings.Builder
	content, buffer := io.LimitReader(asText(f), maxText+1), make([]byte, 4096)
	if _, err := io.CopyBuffer(&text, io.LimitReader(content, sampleSize), buffer); err != nil {
		return "", err
	}
	if !textByName && isBinary(text.String()) {
		return "", errBinary
	}
	if info.Size() > maxText {
		return "", errTooLarge
	}
	text.Grow(max(0, int(info.Size())-text.Len()))
	if _, err := io.CopyBuffer(&text, content, buffer); err != nil {
		return "", err
	}
	if text.Len() > maxText {
		return "", errTooLarge
	}
	return text.String(), nil
}

// isBinary asks for more than a NUL, which anyone can put in a text: over a tenth of
// the sample must be control characters or bytes that are not UTF-8.
func isBinary(sample string) bool {
	if !strings.Contains(sample, "\x00") {
		return false
	}
	odd, all := 0, 0
	for _, r := range sample {
		all++
		if r == utf8.RuneError || r < ' ' && !strings.ContainsRune("\t\n\v\f\r\x1b", r) {
			odd++
		}
	}
	return odd > 1 && odd*10 > all
}
