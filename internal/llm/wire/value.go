// Package wire reads JSON without losing its place in the bytes, so that one
// string can be changed and everything else sent on as it came. It refuses JSON
// that two parsers could read in different ways.
package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
)

// The limits, far above what any agent sends.
const (
	MaxDepth  = 256     // levels of nesting in one value
	MaxValues = 1 << 20 // values in one value, and entries in one outline
)

// A Range is the bytes from Start up to End.
type Range struct{ Start, End int }

// Of returns those bytes of data.
func (r Range) Of(data []byte) []byte { return data[r.Start:r.End] }

// Inside returns the range of a string without its quotes.
func (r Range) Inside() Range { return Range{r.Start + 1, r.End - 1} }

// Kind is the type of a JSON value.
type Kind byte

// The kinds. Absent is also the kind of null, which every API takes to mean the same.
const (
	Absent Kind = iota
	Scalar      // a number, true or false
	String
	Array
	Object
)

func kindOf(first byte) Kind {
	switch first {
	case 'n':
		return Absent
	case '"':
		return String
	case '[':
		return Array
	case '{':
		return Object
	}
	return Scalar
}

// A Value is a node of parsed JSON. Its methods accept nil, which is absent.
type Value struct {
	Range
	Name string // the folded key, in an object
	Key  Range  // the key as written, with its quotes

	children []*Value
	doc      *document
	checked  bool
}

type document struct {
	data      []byte
	decoder   *jsontext.Decoder
	values    int
	ambiguity error
}

// Parse reads data, which must hold one value. It accepts a lone surrogate
// escape, which agents send when they cut output in the middle of a character.
func Parse(data []byte) (*Value, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not valid UTF-8")
	}
	doc := &document{data: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true))}
	v, err := doc.value(0)
	if err != nil {
		return nil, err
	}
	if _, err := doc.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	return v, nil
}

var (
	errTrailing = errors.New("more data follows the JSON value")
	errTooMany  = fmt.Errorf("it is %w: the limit is %d JSON values", flow.ErrTooLarge, MaxValues)
	errTooDeep  = fmt.Errorf("its nesting is %w: the limit is %d levels", flow.ErrTooLarge, MaxDepth)
)

func (d *document) value(depth int) (*Value, error) {
	if d.values++; d.values > MaxValues {
		return nil, errTooMany
	}
	open := d.decoder.PeekKind()
	if open != '{' && open != '[' {
		r, err := d.scalar()
		return &Value{Range: r, doc: d}, err
	}
	if depth == MaxDepth {
		return nil, errTooDeep
	}
	if _, err := d.decoder.ReadToken(); err != nil {
		return nil, err
	}
	v := &Value{Range: Range{Start: int(d.decoder.InputOffset()) - 1}, doc: d}
	for next := d.decoder.PeekKind(); next != '}' && next != ']'; next = d.decoder.PeekKind() {
		var key Range
		var err error
		if open == '{' {
			if key, err = d.scalar(); err != nil {
				return nil, err
			}
		}
		child, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if open == '{' {
			child.Key, child.Name = key, fold(Unescape(key.Inside().Of(d.data)))
		}
		v.children = append(v.children, child)
	}
	_, err := d.decoder.ReadToken()
	v.End = int(d.decoder.InputOffset())
	return v, err
}

func (d *document) scalar() (Range, error) {
	raw, err := d.decoder.ReadValue()
	end := int(d.decoder.InputOffset())
	return Range{end - len(raw), end}, err
}

// fold gives one spelling to the keys that some server takes for the same: Go
// ignores case, and Google's APIs accept snake_case for camelCase.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, key)
}

func errTwins(a, b string) error {
	return fmt.Errorf("the keys %.40q and %.40q are duplicates, so it is ambiguous", a, b)
}

// Kind returns the type of v.
func (v *Value) Kind() Kind {
	if v == nil {
		return Absent
	}
	return kindOf(v.doc.data[v.Start])
}

// Children returns the elements of an array, or the members of an object.
func (v *Value) Children() []*Value {
	if v == nil {
		return nil
	}
	return v.children
}

// Text returns the text of a string, or "".
func (v *Value) Text() string {
	if v.Kind() != String {
		return ""
	}
	return Unescape(v.Inside().Of(v.doc.data))
}

// IsFalse reports whether v is the literal false.
func (v *Value) IsFalse() bool { return v != nil && v.doc.data[v.Start] == 'f' }

// Get returns the member of an API's own object with the given name, which is in
// lower case with no underscores. If any two of its keys fold to one name, the
// [Value.Ambiguity] is recorded.
func (v *Value) Get(name string) *Value {
	if v.Kind() == Object && !v.checked {
		v.checked = true
		seen := make(map[string]*Value, len(v.children))
		for _, member := range v.children {
			if twin := seen[member.Name]; twin != nil {
				v.doc.ambiguity = errTwins(twin.KeyText(), member.KeyText())
				break
			}
			seen[member.Name] = member
		}
	}
	return v.Find(name)
}

// Find is Get for a user's data, such as a tool's arguments, where "ID" and "id" may both occur.
func (v *Value) Find(name string) *Value {
	for _, member := range v.Children() {
		if member.Name == name && member.Kind() != Absent {
			return member
		}
	}
	return nil
}

// Ambiguity reports twin keys that Get has met anywhere in v's document.
func (v *Value) Ambiguity() error { return v.doc.ambiguity }

// KeyText returns the key of a member, not folded.
func (v *Value) KeyText() string { return Unescape(v.Key.Inside().Of(v.doc.data)) }
