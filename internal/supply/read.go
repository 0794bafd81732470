package supply

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"

	"drawbar/internal/flow"
	"drawbar/internal/service/registry"
)

const (
	maxListing = 128 << 20 // after decompression
	largeSize  = 2 << 20
	maxLarge   = 4 // listings past largeSize that are parsed at once
)

var errTooLarge = fmt.Errorf("it is %w: the limit is %d MiB", flow.ErrTooLarge, maxListing>>20)

// A document is a listing and its bytes.
type document struct {
	*registry.Listing
	content []byte
}

// read parses a reply whose body is decoded. If only the parsing fails, the document has the bytes.
func (g *Guard) read(in *index, route registry.Route, reply *http.Response) (*document, error) {
	if reply.ContentLength > maxListing {
		return nil, errTooLarge
	}
	content, err := io.ReadAll(io.LimitReader(reply.Body, largeSize))
	if err == nil && len(content) == largeSize {
		g.large <- struct{}{}
		defer func() { <-g.large }()
		content, err = g.readLarge(io.MultiReader(bytes.NewReader(content), reply.Body))
	}
	if err != nil {
		return nil, err
	}
	listing, err := in.format.Parse(route, content)
	return &document{listing, content}, err
}

// readLarge measures on disk first, so that memory is taken once and a bomb takes none.
func (g *Guard) readLarge(source io.Reader) ([]byte, error) {
	file, err := os.CreateTemp(g.SpoolDir, "listing-")
	if err != nil {
		return nil, err
	}
	if os.Remove(file.Name()) != nil { // Windows removes only what is closed
		defer os.Remove(file.Name())
	}
	defer file.Close()
	size, err := io.Copy(file, io.LimitReader(source, maxListing+1))
	if err != nil {
		return nil, err
	}
	if size > maxListing {
		return nil, errTooLarge
	}
	content := make([]byte, size)
	_, err = file.ReadAt(content, 0)
	return content, err
}
