package wire

import (
	"bytes"
	"encoding/json"
	"testing"
)

// The outline follows only quotes and brackets, and leaves the grammar to Parse.
func FuzzTheOutlineAgreesWithTheStandardParser(f *testing.F) {
	f.Add([]byte(`{"a":[1, {"b":"\\\""}, [ ]],"\u0063":null , "d":"x\\"}`))
	f.Add([]byte(`{"a":[1 2],"b":{"c":]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		members, err := Outline(data, Range{0, len(data)})
		if err != nil || Unambiguous(members) != nil {
			return
		}
		for _, m := range members {
			parts := m.Elements
			if m.Kind != Array {
				parts = []Range{m.Value}
			}
			for _, part := range parts {
				if _, err := Parse(part.Of(data)); err != nil {
					return
				}
			}
		}
		var want map[string]json.RawMessage
		if err := json.Unmarshal(data, &want); err != nil || len(want) != len(members) {
			t.Fatalf("%q has %d members, and for the standard parser %d: %v", data, len(members), len(want), err)
		}
		for _, m := range members {
			if !bytes.Equal(want[m.Key], m.Value.Of(data)) {
				t.Errorf("%q is %q, want %q", m.Key, m.Value.Of(data), want[m.Key])
			}
		}
	})
}
