package aws

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
)

// DynamoDB allows 32 levels in an item, and each takes two in JSON.
const maxDepth = 256

var errTooDeep = fmt.Errorf("its nesting is %w: the limit is %d levels", flow.ErrTooLarge, maxDepth)

// A walker visits each value of a form, JSON or XML document in the same way.
type walker struct {
	path  []string // names, without list indexes
	place []byte   // the path as a person sees it, with them
	// visit must keep neither path nor place.
	visit func(path []string, place []byte, value string)
}

func (w *walker) form(fields form) {
	for _, f := range fields {
		if inEnvelope(f.name) {
			continue
		}
		w.path, w.place = w.path[:0], append(w.place[:0], f.name...)
		for name := range strings.SplitSeq(f.name, ".") {
			if name != "member" && strings.Trim(name, "0123456789") != "" {
				w.path = append(w.path, strings.TrimSpace(name))
			}
		}
		w.visit(w.path, w.place, f.value)
	}
	w.path, w.place = w.path[:0], w.place[:0]
}

// within runs walk one level down. An index is in the place only.
func (w *walker) within(name string, index bool, walk func() error) error {
	path, place := len(w.path), len(w.place)
	if place > 0 {
		w.place = append(w.place, '.')
	}
	if w.place = append(w.place, name...); !index {
		w.path = append(w.path, name)
	}
	err := walk()
	w.path, w.place = w.path[:path], w.place[:place]
	return err
}

// json refuses a repeated key, bad UTF-8 and text after the value.
func (w *walker) json(content []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content))
	err := w.jsonValue(decoder)
	if err == nil && len(bytes.TrimSpace(content[decoder.InputOffset():])) > 0 {
		err = errors.New("text follows the value")
	}
	if err != nil {
		return fmt.Errorf("read the body as JSON: %w", err)
	}
	return nil
}

func (w *walker) jsonValue(decoder *jsontext.Decoder) error {
	token, err := decoder.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return err
	case decoder.StackDepth() > maxDepth:
		return errTooDeep
	case kind == '{' || kind == '[':
		return w.jsonMembers(decoder, kind == '[')
	}
	w.visit(w.path, w.place, token.String())
	return nil
}

func (w *walker) jsonMembers(decoder *jsontext.Decoder, list bool) error {
	count := 0
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		count++
		name := strconv.Itoa(count)
		if !list {
			key, err := decoder.ReadToken()
			if err != nil {
				return err
			}
			name = key.String()
		}
		if err := w.within(name, list, func() error { return w.jsonValue(decoder) }); err != nil {
			return err
		}
	}
	if count == 0 && !list && len(w.path) > 0 {
		w.visit(w.path, w.place, "{}")
	}
	_, err := decoder.ReadToken()
	return err
}

// xml leaves the root's name out of paths, as the other protocols have none.
func (w *walker) xml(content []byte) error {
	if err := w.xmlContent(xml.NewDecoder(bytes.NewReader(content)), 0); err != nil {
		return fmt.Errorf("read the body as XML: %w", err)
	}
	return nil
}

func (w *walker) xmlContent(decoder *xml.Decoder, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	var text []byte
	leaf := true
	for {
		token, err := decoder.Token()
		if depth == 0 && errors.Is(err, io.EOF) {
			if leaf {
				return errors.New("it has no element")
			}
			return nil
		}
		switch token := token.(type) {
		case xml.Directive:
			return errors.New("it has a document type, which could define entities")
		case xml.CharData:
			text = append(text, token...)
		case xml.StartElement:
			content := func() error { return w.xmlContent(decoder, depth+1) }
			if leaf = false; depth == 0 {
				err = content()
			} else {
				err = w.within(token.Name.Local, false, content)
			}
		case xml.EndElement:
			if len(w.path) > 0 && (leaf || len(bytes.TrimSpace(text)) > 0) {
				w.visit(w.path, w.place, string(text))
			}
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// CBOR is decoded whole, and a byte of it can take fifty in memory.
const maxCBOR = 2 << 20

var cborMode = sync.OnceValue(func() cbor.DecMode {
	mode, err := cbor.DecOptions{DupMapKey: cbor.DupMapKeyEnforcedAPF, DefaultMapType: reflect.TypeFor[map[string]any]()}.DecMode()
	if err != nil {
		panic(err)
	}
	return mode
})

func cborAsJSON(content []byte) ([]byte, error) {
	var value any
	err := cborMode().Unmarshal(content, &value)
	if err == nil {
		content, err = json.Marshal(value, json.Deterministic(true))
	}
	if err != nil {
		return nil, fmt.Errorf("read the body as CBOR: %w", err)
	}
	return content, nil
}
