package wire

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// A Member is a key of an outlined object, and where its value lies.
type Member struct {
	Name     string // folded, as [Value.Name] is
	Key      string
	Start    int // of the key
	Kind     Kind
	Value    Range
	Elements []Range // of an array
}

// Outline finds the members of the object at r, and the elements of those that
// are arrays. This is the one pass that every byte of a request gets, so it only
// follows quotes and brackets: what it finds is valid once [Parse] has accepted
// each part. With an error it returns the members met so far.
func Outline(data []byte, r Range) ([]Member, error) {
	s := scanner{data: data[:r.End], at: r.Start}
	var members []Member
	err := s.sequence('{', '}', func() error {
		s.peek()
		start := s.at
		key, err := s.key()
		if err != nil {
			return err
		}
		members = append(members, Member{Name: fold(key), Key: key, Start: start})
		return s.member(&members[len(members)-1])
	})
	return members, s.finish(err)
}

// Unambiguous reports two members that some server would take for the same.
func Unambiguous(members []Member) error {
	seen := make(map[string]string, len(members))
	for _, m := range members {
		if twin, ok := seen[m.Name]; ok {
			return errTwins(twin, m.Key)
		}
		seen[m.Name] = m.Key
	}
	return nil
}

// IsTrailing reports whether err is about data after a complete value.
func IsTrailing(err error) bool { return errors.Is(err, errTrailing) }

type scanner struct {
	data    []byte
	at      int
	entries int
}

var errCutShort = errors.New("the JSON is cut short")

func (s *scanner) finish(err error) error {
	if s.peek(); err == nil && s.at < len(s.data) {
		return errTrailing
	}
	return err
}

// peek passes white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) unexpected(wanted string) error {
	if s.at >= len(s.data) {
		return errCutShort
	}
	return fmt.Errorf("invalid JSON: byte %d is %q, where %s should be", s.at, s.data[s.at:s.at+1], wanted)
}

func (s *scanner) sequence(open, shut byte, entry func() error) error {
	if !s.take(open) {
		return s.unexpected("the start of a UTF-8 object")
	}
	if s.take(shut) {
		return nil
	}
	for {
		if s.entries++; s.entries > MaxValues {
			return errTooMany
		}
		if err := entry(); err != nil || s.take(shut) {
			return err
		}
		if !s.take(',') {
			return s.unexpected("a comma")
		}
	}
}

func (s *scanner) key() (string, error) {
	if s.peek() != '"' {
		return "", s.unexpected("a key")
	}
	r, err := s.value()
	if err != nil {
		return "", err
	}
	key, err := jsontext.AppendUnquote(nil, r.Of(s.data))
	if err != nil {
		return "", fmt.Errorf("invalid JSON in the key at byte %d: %w", r.Start, err)
	}
	if !s.take(':') {
		return "", s.unexpected("a colon")
	}
	return string(key), nil
}

func (s *scanner) member(m *Member) (err error) {
	if m.Kind = kindOf(s.peek()); m.Kind != Array {
		m.Value, err = s.value()
		return err
	}
	m.Value.Start = s.at
	err = s.sequence('[', ']', func() error {
		r, err := s.value()
		m.Elements = append(m.Elements, r)
		return err
	})
	m.Value.End = s.at
	return err
}

// value passes one value without checking its grammar.
func (s *scanner) value() (Range, error) {
	s.peek()
	data, start, depth := s.data, s.at, 0
	for at := start; at < len(data); at++ {
		switch data[at] {
		case '"':
			at = closingQuote(data, at+1)
			continue
		case '{', '[':
			if depth++; depth > MaxDepth {
				return Range{}, errTooDeep
			}
			continue
		case '}', ']':
			if depth--; depth >= 0 {
				continue
			}
		case ',', ':':
			if depth > 0 {
				continue
			}
		default:
			continue
		}
		if s.at = at; at == start {
			return Range{}, s.unexpected("a value")
		}
		return Range{start, start + len(bytes.TrimRight(data[start:at], " \n\r\t"))}, nil
	}
	return Range{}, errCutShort
}

// closingQuote returns the index of the quote that ends a string whose text
// starts at start, or len(data).
func closingQuote(data []byte, start int) int {
	for at := start; ; at++ {
		next := bytes.IndexByte(data[at:], '"')
		if next < 0 {
			return len(data)
		}
		at += next
		before := at
		for before > start && data[before-1] == '\\' {
			before--
		}
		if (at-before)%2 == 0 {
			return at
		}
	}
}
