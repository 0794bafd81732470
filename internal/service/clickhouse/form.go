package clickhouse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"drawbar/internal/lazy"
)

const maxParts = 10_000

// The server's multipart reader is its own, and looser than mime/multipart: any
// line that starts with the boundary ends a part. So only the plain forms that
// every reader agrees on are taken.
var (
	formType    = lazy.Regexp(`^multipart/form-data; ?(?:charset=[\w-]+; ?)?boundary=(?:([\w'+./:=?-]{1,200})|"([\w'+./:=?-]{1,200})")(?:; ?charset=[\w-]+)?$`)
	partHeader  = lazy.Regexp(`^([\w-]+): ?([^\r\n]*)\r\n$`)
	disposition = lazy.Regexp(`^form-data; ?name=(?:([\w.-]+)|"([\w.-]+)")(; ?filename=(?:[\w.-]+|"[^"\\]*")(?:; ?filename\*=[\w.'%-]+)?)?$`)
)

// readForm returns the fields of a form. Files, which are tables for the query to read, are skipped.
func readForm(body io.Reader, contentType string) (fields, error) {
	match := formType().FindStringSubmatch(contentType)
	if match == nil {
		return nil, errors.New("its Content-Type has no plain boundary")
	}
	form := formReader{Reader: bufio.NewReader(body), boundary: []byte("--" + match[1] + match[2]), room: maxSQL}
	if preamble, err := form.content(true); err != nil || strings.TrimSpace(preamble) != "" {
		return nil, errors.Join(errors.New("it does not start with its boundary"), err)
	}
	var all fields
	for range maxParts {
		switch rest, _ := form.ReadSlice('\n'); string(rest) { // a fault leaves none of these
		case "--\r\n", "--":
			return all, form.checkEnd()
		case "\r\n":
		default:
			return nil, errors.New("a boundary is not alone on its line")
		}
		name, file, err := form.headers()
		if err != nil {
			return nil, err
		}
		value, err := form.content(!file)
		if err != nil {
			return nil, err
		}
		value, ended := strings.CutSuffix(value, "\r\n")
		if !ended {
			return nil, errors.New("a boundary does not follow CRLF")
		}
		if !file {
			all = append(all, field{name, value})
		}
	}
	return nil, fmt.Errorf("it has more than %d parts", maxParts)
}

type formReader struct {
	*bufio.Reader
	boundary []byte
	room     int // for headers and fields
}

func (f *formReader) headers() (name string, file bool, err error) {
	for {
		line, err := f.ReadSlice('\n')
		if err != nil {
			return "", false, fmt.Errorf("read a part's header: %w", err)
		}
		if f.room -= len(line); f.room < 0 {
			return "", false, errLongSQL
		}
		if string(line) == "\r\n" && name != "" {
			return name, file, nil
		}
		header := partHeader().FindSubmatch(line)
		if header == nil || bytes.Contains(line, f.boundary) {
			return "", false, errors.New("a part's header is malformed, or gives no name")
		}
		if !bytes.EqualFold(header[1], []byte("Content-Disposition")) {
			continue
		}
		match := disposition().FindStringSubmatch(string(header[2]))
		if match == nil || name != "" {
			return "", false, errors.New("a part has no single, plain name")
		}
		if name, file = match[1]+match[2], match[3] != ""; file && name == "query" {
			return "", false, errors.New(`a file is named "query"`)
		}
	}
}

// content reads past the next boundary, and returns what came before it:
// all of that if keep is set, or else the last two bytes.
func (f *formReader) content(keep bool) (string, error) {
	var kept []byte
	for {
		window, err := f.Peek(f.Size())
		n := bytes.Index(window, f.boundary)
		found := n >= 0
		if !found && err != nil {
			return "", fmt.Errorf("find the last boundary: %w", err)
		}
		if !found {
			n = len(window) - len(f.boundary)
		}
		if kept = append(kept, window[:n]...); !keep {
			kept = append(kept[:0], kept[max(len(kept)-2, 0):]...)
		} else if f.room -= n; f.room < 0 {
			return "", errLongSQL
		}
		if found {
			_, err = f.Discard(n + len(f.boundary))
			return string(kept), err
		}
		_, _ = f.Discard(n) // these were peeked
	}
}

func (f *formReader) checkEnd() error {
	rest, err := f.Peek(f.Size())
	if !errors.Is(err, io.EOF) || len(bytes.TrimSpace(rest)) > 0 {
		return errors.New("it does not end at its last boundary")
	}
	return nil
}
