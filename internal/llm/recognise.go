package llm

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/llm/wire"
	httpcall "drawbar/internal/service/call"
)

// MaxBody is the largest request to a model, after decompression.
const MaxBody = 256 << 20

// headSize is how much of an oversized body is read to learn its shape.
const headSize = 1 << 20

// A request is a body and its outline.
type request struct {
	format  Format
	body    []byte
	members []wire.Member
}

// recognise leaves format nil if r is not a request to a model. Otherwise an
// error says why it cannot be read. Unless the body is wanted, it is read only if there is doubt.
func (rd *Reader) recognise(r *flow.Request, wantBody bool) (request, error) {
	websocket, posts := r.Upgrade() == "websocket", mayPost(r)
	if !websocket && !posts {
		return request{}, nil
	}
	route := Route(r)
	for _, format := range rd.formats {
		match := format.Match(r, route)
		if websocket && match >= Likely {
			return request{format: format}, flow.ErrUpgrade
		}
		if match == No || !posts {
			continue
		}
		if match == Certain && !wantBody {
			return request{format: format}, nil
		}
		if req, err := load(r.Body, format, match); req.format != nil {
			return req, cmp.Or(body.CheckType(r.Header), err)
		}
	}
	return request{}, nil
}

// mayPost allows for servers that ignore a method's case, or let a header or parameter replace it.
func mayPost(r *flow.Request) bool {
	return strings.EqualFold(r.Method, http.MethodPost) || r.Length != 0 &&
		(slices.Contains(httpcall.Methods(r), http.MethodPost) || len(httpcall.FormValues(r.URL.RawQuery, "$httpMethod")) > 0)
}

func load(body flow.Body, format Format, match Match) (request, error) {
	req := request{format: format}
	if match < Certain {
		// What cannot be decoded cannot be told from a model request.
		if object, err := opensObject(body); err != nil {
			return req, err
		} else if !object {
			return request{}, nil
		}
	}
	var err error
	if req.body, err = body.Bytes(MaxBody); err != nil {
		if match == Possible && errors.Is(err, flow.ErrTooLarge) && !headIsShaped(body, format) {
			return request{}, nil
		}
		return req, err
	}
	req.members, err = outline(req.body)
	broken := err != nil && !wire.IsTrailing(err) // other services take JSON lines
	if match == Certain || match == Likely && broken || shaped(format, req.body, req.members) {
		return req, err
	}
	return request{}, nil
}

const byteOrderMark = "\ufeff"

func outline(body []byte) ([]wire.Member, error) {
	start := len(body) - len(bytes.TrimPrefix(body, []byte(byteOrderMark)))
	return wire.Outline(body, wire.Range{Start: start, End: len(body)})
}

func shaped(format Format, body []byte, members []wire.Member) bool {
	index := func(members []wire.Member, name string) int {
		return slices.IndexFunc(members, func(m wire.Member) bool { return m.Name == name })
	}
	return format.Shaped(func(name string, inFirst ...string) bool {
		i := index(members, name)
		if i < 0 || inFirst == nil {
			return i >= 0
		}
		var first []wire.Member
		if elements := members[i].Elements; elements != nil {
			first, _ = wire.Outline(body, elements[0]) // what is not an object has no keys
		}
		return !slices.ContainsFunc(inFirst, func(name string) bool { return index(first, name) < 0 })
	})
}

// opensObject reads only as far as the first byte that tells an upload from JSON.
// Content-Type is no guide: servers read JSON that curl labels as a form.
func opensObject(body flow.Body) (bool, error) {
	r, err := body.Open()
	if err != nil {
		return false, err
	}
	defer r.Close()
	const passedOver = " \t\r\n" + byteOrderMark + "\xfe\xff\x00" // UTF-16 too, to be refused by name
	buffered := bufio.NewReaderSize(r, 64)
	for nuls, read := 0, 0; read < headSize; read++ {
		c, err := buffered.ReadByte()
		if errors.Is(err, io.EOF) {
			return false, nil
		}
		if c == 0 {
			nuls++
		}
		if err != nil || nuls > 3 || bytes.IndexByte([]byte(passedOver), c) < 0 {
			return c == '{', err
		}
	}
	return true, nil
}

func headIsShaped(body flow.Body, format Format) bool {
	r, err := body.Open()
	if err != nil {
		return true
	}
	defer r.Close()
	head, err := io.ReadAll(io.LimitReader(r, headSize))
	members, _ := outline(head) // cut short, of course
	return err != nil || shaped(format, head, members)
}
