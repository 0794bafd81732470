package reply

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"drawbar/internal/flow"
)

type verdict int

const (
	undecided verdict = iota
	released
	dropped
)

// A call is a tool call from its first byte on.
type call struct {
	flow.ToolCall
	serial  int
	pieces  strings.Builder // of its arguments, still escaped, as a cut may fall inside a surrogate pair
	whole   bool
	verdict verdict

	rewritten bool
	arguments string // in place of the model's, if rewritten
	sent      bool   // a piece has been replaced with all of those
}

var (
	errArgumentsTooLarge = fmt.Errorf("its arguments are %w: the limit is %d MiB", flow.ErrTooLarge, MaxArguments>>20)
	errCopiesDiffer      = errors.New("the reply gives it twice, in different ways")
	errLate              = errors.New("it adds to a tool call that had ended")
)

// begin starts a call in f. After a refusal or an error, nobody is asked about it.
func (r *reader) begin(f *frame, id, name string) *call {
	r.calls++
	r.keep(overhead + len(id) + len(name))
	c := &call{ToolCall: flow.ToolCall{ID: id, Name: name}, serial: r.calls}
	if r.refused() || r.failed {
		c.verdict = dropped
	} else {
		r.pending = append(r.pending, c)
	}
	f.hold(c)
	return c
}

// extend adds a piece to the arguments of c.
func (r *reader) extend(c *call, escaped string) {
	if c.whole {
		r.fail(errLate)
	}
	r.keep(2 * len(escaped)) // and again when they are whole
	c.pieces.WriteString(escaped)
}

// doubt records why c cannot be judged.
func (c *call) doubt(why error) { c.Unread = cmp.Or(c.Unread, why) }

func (c *call) finish(arguments string) {
	c.whole = true
	if len(arguments) > MaxArguments {
		c.doubt(errArgumentsTooLarge)
		return
	}
	if c.Freeform {
		c.Arguments = []byte(arguments)
		return
	}
	c.Arguments = []byte(orNone(arguments))
	c.doubt(checkArguments(c.Arguments))
}

// orNone spells the arguments of a call that has none.
func orNone(arguments string) string {
	if trimmed := strings.Trim(arguments, space); trimmed == "" || trimmed == "null" {
		return "{}"
	}
	return arguments
}

func checkArguments(arguments []byte) (err error) {
	json := jsontext.Value(arguments)
	switch {
	case !json.IsValid(jsontext.AllowDuplicateNames(true)):
		return errors.New("its arguments are not valid JSON")
	case json.Kind() != '{':
		return errors.New("its arguments are not a JSON object")
	case !json.IsValid():
		return errors.New("its arguments repeat a key, so they are ambiguous")
	}
	// A tool written in Go takes "To" for "to". Deeper keys are often the user's own data.
	seen := map[string]bool{}
	gjson.ParseBytes(arguments).ForEach(func(key, _ gjson.Result) bool {
		folded := strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, key.Str)
		if seen[folded] {
			err = fmt.Errorf("its arguments spell %.40q in two ways, so they are ambiguous", key.Str)
		}
		seen[folded] = true
		return err == nil
	})
	return err
}

func (c *call) rewrite(arguments jsontext.Value) error {
	if c.Unread == nil && bytes.Equal(arguments, c.Arguments) {
		return nil
	}
	if !c.Freeform {
		if err := checkArguments(arguments); err != nil {
			return err
		}
		// Some clients read only the first line of an event.
		if err := arguments.Compact(); err != nil {
			return err
		}
	}
	c.rewritten, c.arguments = true, string(arguments)
	return nil
}

// nextPiece returns what a rewritten call has in place of its next piece: all, and then nothing.
func (c *call) nextPiece() string {
	if c.sent {
		return ""
	}
	c.sent = true
	return c.arguments
}

// spelled returns arguments that should be JSON in a string. Some hosts give the object itself.
func spelled(v value) string {
	if v.is('"') || !v.exists() {
		return v.text()
	}
	return strings.Clone(v.raw) // so as not to keep the frame
}

// respell sets the arguments at key, in the form that they had.
func respell(parent value, key, arguments string) {
	if !parent.get(key).is('{') || arguments == "" {
		arguments = quote(arguments)
	}
	parent.set(key, arguments)
}
