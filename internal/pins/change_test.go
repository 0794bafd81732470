package pins

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzAnyChangeToADefinitionIsSeenAndShown(f *testing.F) {
	f.Add([]byte(`{"a":{"b":1,"c":"x"}}`), []byte(`{"a":{"c":"\u0078", "b":2}}`))
	f.Add([]byte(`{"a":{}}`), []byte(`{"a":null}`))
	f.Fuzz(func(t *testing.T, was, is []byte) {
		var before, after map[string]any
		if json.Unmarshal(was, &before) != nil || json.Unmarshal(is, &after) != nil || reflect.DeepEqual(before, after) {
			return
		}
		if c := (Change{Was: canonical(was), Is: canonical(is)}); bytes.Equal(c.Was, c.Is) || len(c.Lines()) == 0 {
			t.Errorf("%s became %s unseen", was, is)
		}
	})
}
