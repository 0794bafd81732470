package config

import (
	"math"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/plain"
)

// unknownKey names the nearest right key: in v's own table, or in another if that is nearer.
func unknownKey(v *value, here []field, tables []table) *problem {
	p := v.problem("unknown key")
	key, distance := nearest(v.key, keysOf(here))
	all := strings.Join(keysOf(here), ", ")
	p = p.withHint("the nearest key is %q; the keys here are %s", key, all)
	if distance <= len(key)/3 {
		p = p.withHint("did you mean %q?", key)
	}
	// One slip of the finger is likelier than the wrong table: "host" for "hosts".
	if distance <= 1 {
		return p
	}
	var homes []string
	for _, t := range tables {
		if _, d := nearest(v.key, []string{t.key}); d == 0 {
			return p.withHint("%s is a table of its own", t.header)
		}
		other, d := nearest(v.key, keysOf(t.fields))
		switch {
		case d > 0 && v.kind == unstable.Table: // [detection] is no misplaced on_detection
		case d < distance && d <= len(other)/3:
			key, distance, homes = other, d, []string{t.header}
		case d == distance && other == key && homes != nil:
			homes = append(homes, t.header)
		}
	}
	if homes != nil {
		return p.withHint("%q belongs under %s; the keys here are %s", key, strings.Join(homes, " or "), all)
	}
	return p
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// nearest returns the choice that is the fewest edits from written, letter case and separators aside.
func nearest[T ~string](written string, choices []T) (best T, distance int) {
	written = separators.Replace(strings.ToLower(plain.Clip(written, maxShown)))
	distance = math.MaxInt
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(written, separators.Replace(string(choice))); d < distance {
			best, distance = choice, d
		}
	}
	return best, distance
}
