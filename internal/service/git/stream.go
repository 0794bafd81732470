package git

import (
	"errors"
	"fmt"
	"io"

	"drawbar/internal/flow"
)

func expectEnd(stream io.Reader) error {
	_, err := io.ReadFull(stream, make([]byte, 1))
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil:
		return errors.New("data follows an empty request")
	}
	return err
}

// A cappedReader fails with err, rather than ending, once it has given left bytes.
type cappedReader struct {
	source io.Reader
	left   int64
	err    error
}

func (c *cappedReader) Read(p []byte) (int, error) {
	if c.left <= 0 {
		return 0, c.err
	}
	n, err := c.source.Read(p[:min(int64(len(p)), c.left)])
	c.left -= int64(n)
	return n, err
}

func tooLarge(what, limit string, args ...any) error {
	return fmt.Errorf("%s is %w: the limit is %s", what, flow.ErrTooLarge, fmt.Sprintf(limit, args...))
}
