package kube

import (
	"bytes"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

var errProtobuf = errors.New("the body is not valid Kubernetes protobuf")

// An envelope is runtime.Unknown, which wraps every protobuf object.
type envelope struct {
	apiVersion, kind string
	object           message
}

func openEnvelope(content []byte) (*envelope, error) {
	raw, ok := bytes.CutPrefix(content, []byte("k8s\x00"))
	outer := message(raw)
	if !ok || !outer.valid() {
		return nil, errProtobuf
	}
	e := &envelope{apiVersion: outer.text(1, 1), kind: outer.text(1, 2), object: message(outer.text(2))}
	if !e.object.valid() {
		return nil, errProtobuf
	}
	return e, nil
}

// A message is protobuf, read without its schema.
type message []byte

type field struct {
	number protowire.Number
	kind   protowire.Type
	bytes  message
	varint uint64
}

// each reports false if m is malformed. Kubernetes has no groups, so they count as that.
func (m message) each(visit func(field)) bool {
	for len(m) > 0 {
		number, kind, n := protowire.ConsumeTag(m)
		if n < 0 {
			return false
		}
		f, rest := field{number: number, kind: kind}, m[n:]
		switch kind {
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(rest)
		case protowire.VarintType:
			f.varint, n = protowire.ConsumeVarint(rest)
		case protowire.Fixed32Type, protowire.Fixed64Type:
			n = protowire.ConsumeFieldValue(number, kind, rest)
			f.bytes = rest[:max(n, 0)]
		default:
			return false
		}
		if n < 0 {
			return false
		}
		visit(f)
		m = rest[n:]
	}
	return true
}

func (m message) valid() bool { return m.each(func(field) {}) }

// find returns every field at a path of field numbers. Repeats of a message
// are merged by protobuf, so all of them are searched.
func (m message) find(path ...protowire.Number) (found []field, err error) {
	ok := m.each(func(f field) {
		switch {
		case f.number != path[0] || err != nil:
		case len(path) == 1:
			found = append(found, f)
		default:
			var inner []field
			inner, err = f.bytes.find(path[1:]...)
			found = append(found, inner...)
		}
	})
	if !ok || err != nil {
		return nil, errProtobuf
	}
	return found, nil
}

// text returns the last value at path, which is the one that counts, or "".
func (m message) text(path ...protowire.Number) string {
	found, _ := m.find(path...)
	if len(found) == 0 {
		return ""
	}
	return string(found[len(found)-1].bytes)
}

func (m message) texts(path ...protowire.Number) ([]string, error) {
	found, err := m.find(path...)
	texts := make([]string, len(found))
	for i, f := range found {
		texts[i] = string(f.bytes)
	}
	return texts, err
}
