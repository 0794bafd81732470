package pins

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// A Change is a definition that differs from its pin. Was is empty for a new one.
type Change struct {
	Name    string
	Was, Is json.RawMessage
}

// Lines shows each part that differs: "-" before what it was, and "+" before what it is.
func (c Change) Lines() []string { return differences("", c.Was, c.Is) }

// The deepest part that is shown by itself. Each level reads its JSON again.
const maxPath = 100

func differences(path string, was, is json.RawMessage) (lines []string) {
	if bytes.Equal(was, is) {
		return nil
	}
	before, after := members(was), members(is)
	if after == nil || before == nil && (path != "" || len(was) > 0) || len(path) > maxPath {
		if path != "" {
			path = path[1:] + ": "
		}
		if len(was) > 0 {
			lines = append(lines, "- "+path+string(was))
		}
		if len(is) > 0 {
			lines = append(lines, "+ "+path+string(is))
		}
		return lines
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		lines = append(lines, differences(path+"."+key, before[key], after[key])...)
	}
	return lines
}

// members returns nil for anything but an object.
func members(raw json.RawMessage) (object map[string]json.RawMessage) {
	if json.Unmarshal(raw, &object) != nil {
		return nil
	}
	return object
}
