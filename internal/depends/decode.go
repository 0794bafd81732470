package depends

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
)

// decodeJSON words a value of the wrong type without the decoder's Go names, or the file's keys.
func decodeJSON(text []byte, value any) error {
	err := host.DecodeJSON(text, value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("a value of the wrong type before byte %d", wrong.Offset)
	}
	return err
}

// hasAny reports whether value is a table with one of the keys.
func hasAny(value any, keys ...string) bool {
	table, _ := value.(map[string]any)
	return slices.ContainsFunc(keys, func(key string) bool { return table[key] != nil })
}

// versionOf reads "1.0" or {version = "1.0"}.
func versionOf(value any) string {
	version, _ := value.(string)
	return strings.TrimSpace(cmp.Or(version, textAt(value, "version")))
}

// textAt returns "" unless value is a table with text at key.
func textAt(value any, key string) string {
	table, _ := value.(map[string]any)
	text, _ := table[key].(string)
	return text
}
