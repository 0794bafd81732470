package registry

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// MaxItems is the most entries in one object, array or page of a listing.
const MaxItems = 200_000

// ErrTooMany is the error for a listing past [MaxItems].
var ErrTooMany = fmt.Errorf("it is %w: the limit is %d entries", flow.ErrTooLarge, MaxItems)

// An Item is a member of an object, or an element of an array.
type Item struct {
	Span
	Key   string
	Value Span
}

// JSON reads a document in one pass, and says where its parts are. After a fault
// it reads nothing more, and [JSON.End] reports the fault.
type JSON struct {
	content []byte
	decoder *jsontext.Decoder
	err     error
}

// NewJSON starts at content's value.
func NewJSON(content []byte) *JSON {
	// Real listings hold repeated keys and bad UTF-8 in what authors wrote. Fields refuses those that matter.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &JSON{content: content, decoder: decoder}
}

// End returns the first fault. Text after the document is one.
func (j *JSON) End() error {
	if j.err == nil {
		if _, err := j.decoder.ReadToken(); !errors.Is(err, io.EOF) {
			j.err = errors.New("there is text after its JSON")
		}
	}
	return j.err
}

// Is reports whether the next value starts with kind, such as '{' or '"'.
func (j *JSON) Is(kind jsontext.Kind) bool { return j.err == nil && j.decoder.PeekKind() == kind }

// Text reads a string. Any other value is left unread, and gives "".
func (j *JSON) Text() string {
	if !j.Is('"') {
		return ""
	}
	return j.token().String()
}

// Object reads an object. What visit does not read of a member is skipped.
func (j *JSON) Object(visit func(key string)) (items []Item) {
	j.each('{', "an object", visit, &items)
	return items
}

// Array reads an array as Object does.
func (j *JSON) Array(visit func()) (items []Item) {
	j.each('[', "an array", func(string) { visit() }, &items)
	return items
}

// Fields reads an object, and visits the members with these keys. A repeated one is a
// fault, since a client might go by the other.
func (j *JSON) Fields(keys []string, visit func(key string)) {
	var seen uint
	j.each('{', "an object", func(key string) {
		if i := slices.Index(keys, key); i >= 0 && seen&(1<<i) != 0 {
			j.fail(fmt.Errorf("it has the key %q twice", key))
		} else if i >= 0 {
			seen |= 1 << i
			visit(key)
		}
	}, nil, keys...)
}

// Span returns where the next value is, having let read at it.
func (j *JSON) Span(read func()) Span {
	before, start := j.offset(), j.next()
	if read(); j.err == nil && j.offset() == before {
		_, err := j.decoder.ReadValue()
		j.fail(err)
	}
	return Span{start, j.offset()}
}

func (j *JSON) each(kind jsontext.Kind, wanted string, visit func(key string), items *[]Item, only ...string) {
	if !j.Is(kind) {
		at := j.next()
		j.token()
		j.fail(fmt.Errorf("byte %d should start %s", at, wanted))
		return
	}
	j.token()
	for count := 0; j.err == nil && !j.Is('}') && !j.Is(']'); count++ {
		item := Item{Span: Span{Start: j.next()}}
		if count == MaxItems {
			j.fail(ErrTooMany)
		} else if kind == '{' {
			item.Key = j.key(only)
		}
		item.Value = j.Span(func() { visit(item.Key) })
		if item.End = item.Value.End; items != nil {
			if len(*items) == cap(*items) { // append alone would copy a long list five times over
				*items = slices.Grow(*items, len(*items))
			}
			*items = append(*items, item)
		}
	}
	j.token()
}

// key reads a member's name. If only some matter, it makes no string of any other, and returns "".
func (j *JSON) key(only []string) string {
	if only == nil {
		return j.token().String()
	}
	quoted, err := j.decoder.ReadValue()
	if j.fail(err); err != nil {
		return ""
	}
	name := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		name, _ = jsontext.AppendUnquote(nil, quoted) // which replaces bad UTF-8
	}
	for _, key := range only {
		if key == string(name) {
			return key
		}
	}
	return ""
}

func (j *JSON) token() jsontext.Token {
	if j.err != nil {
		return jsontext.Null
	}
	token, err := j.decoder.ReadToken()
	if j.fail(err); err != nil {
		return jsontext.Null
	}
	return token
}

func (j *JSON) offset() int { return int(j.decoder.InputOffset()) }

// next returns where the next token starts.
func (j *JSON) next() int {
	at := j.offset()
	for at < len(j.content) && (j.content[at] <= ' ' || j.content[at] == ',' || j.content[at] == ':') {
		at++
	}
	return at
}

// fail quotes nothing of the listing, since the message reaches the model.
func (j *JSON) fail(err error) {
	if err == nil || j.err != nil {
		return
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("its JSON is cut short")
	} else if ok {
		err = fmt.Errorf("it is not valid JSON at byte %d", syntax.ByteOffset)
	}
	j.err = err
}

// Quote returns text as a JSON string.
func Quote(text string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, plain.Line(text)) // fails only on bad UTF-8, which Line has escaped
	return quoted
}
