package config

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"drawbar/internal/lazy"
	"drawbar/internal/plain"
)

const day = 24 * time.Hour

var leadingDays = lazy.Regexp(`^(\d+(?:\.\d+)?)d(\d.*)?$`)

func duration(v *value) (time.Duration, error) {
	const what = `a time with its unit (s, m, h or d), such as "90s" or "48h"`
	written, err := text(v, what)
	if err != nil {
		return 0, err
	}
	// An "M" may be meant for months.
	d, ok := parseDuration(strings.NewReplacer("D", "d", "H", "h", "S", "s").Replace(withoutSpaces(written)))
	if !ok {
		return 0, v.problem("expected %s, found %s", what, quote(written))
	}
	return d, nil
}

func parseDuration(written string) (time.Duration, bool) {
	parts := leadingDays().FindStringSubmatch(written)
	if parts == nil {
		d, err := time.ParseDuration(written)
		return d, err == nil && d >= 0
	}
	hours, err := time.ParseDuration(parts[1] + "h")
	rest, restErr := time.ParseDuration("0s" + parts[2])
	return 24*hours + rest, err == nil && restErr == nil && hours <= (math.MaxInt64-rest)/24
}

func timeout(v *value) (time.Duration, error) {
	d, err := duration(v)
	if err == nil && d == 0 {
		return 0, v.problem("must be above zero, or nobody could answer")
	}
	return d, err
}

// minSize is below any real wish, and catches a unit that was left out.
const minSize = 1_000_000

func size(v *value) (int64, error) {
	const what = `a size with its unit, such as "500MB" or "1GiB"`
	written, err := text(v, what)
	if err != nil {
		return 0, err
	}
	n, err := humanize.ParseBytes(withoutSpaces(written))
	switch {
	case strings.Contains(written, ","): // the library would read "1,5GB" as 15
		return 0, v.problem("a comma could mean thousands or decimals in %s", quote(written)).withHint(`write it as in "1.5GB" or "1500MB"`)
	case err != nil || n > math.MaxInt64:
		return 0, v.problem("expected %s, found %s", what, strconv.QuoteToASCII(plain.Clip(written, maxShown)))
	case n < minSize:
		return 0, v.problem(`must be at least "1MB", found %s`, quote(written))
	}
	return int64(n), nil
}

var spaceBeforeUnit = lazy.Regexp(`(\d) +([A-Za-z])|([A-Za-z]) +(\d)`)

// withoutSpaces joins numbers to their units, and never two numbers.
func withoutSpaces(written string) string {
	spaced := strings.Join(strings.FieldsFunc(written, unicode.IsSpace), " ")
	for range 2 { // matches overlap in "1 h 30 m"
		spaced = spaceBeforeUnit().ReplaceAllString(spaced, "$1$2$3$4")
	}
	return spaced
}
