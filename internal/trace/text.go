package trace

import (
	"bufio"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/dustin/go-humanize"

	"drawbar/internal/plain"
)

// previewLength is how many characters of a passage a line shows.
const previewLength = 160

// field returns text as one value: bare if it could not pass for more, and otherwise quoted.
func field[T ~string](text T) string {
	s := string(text)
	if s == "" || strings.ContainsAny(s, ` "\=[],→`) || plain.Line(s) != s {
		return plain.Quote(s)
	}
	return s
}

func joinFields(texts []string, separator string) string {
	fields := make([]string, len(texts))
	for i, text := range texts {
		fields[i] = field(text)
	}
	return strings.Join(fields, separator)
}

// pair returns " name=value", or "" if there is no value.
func pair[T ~string](name string, value T) string {
	if value == "" {
		return ""
	}
	return " " + name + "=" + field(value)
}

// listPair returns " name=[a,b]", or "" if there are no values.
func listPair(name string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return " " + name + "=[" + joinFields(values, ",") + "]"
}

// quotedPair is [pair] for prose, which is always quoted.
func quotedPair(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + "=" + plain.Quote(value)
}

func size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// writeEach writes the text that word gives each event. It stops at the first
// error, with all that came before it written.
func writeEach(w io.Writer, events iter.Seq2[Event, error], word func(Event) (string, error)) error {
	out := bufio.NewWriter(w)
	for e, err := range events {
		var text string
		if err == nil {
			text, err = word(e)
		}
		if err != nil {
			return errors.Join(err, out.Flush())
		}
		if _, err := out.WriteString(text); err != nil {
			return err
		}
	}
	return out.Flush()
}
