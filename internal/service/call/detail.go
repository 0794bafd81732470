package call

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

const (
	// MaxDetail is the most bytes of a body that a person is shown.
	MaxDetail = 256 << 10
	// Indenting costs the square of the depth.
	maxIndentDepth = 64
)

// Detail returns r's body for [flow.Operation.Detail]. It reads only as much
// as it shows, so a large upload stays streamed.
func Detail(r *flow.Request) string {
	if r.Length == 0 {
		return ""
	}
	content, err := start(r)
	if err != nil {
		return NotShown(err)
	}
	return Show(content)
}

func start(r *flow.Request) ([]byte, error) {
	body, err := r.Body.Open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, MaxDetail+1))
}

// NotShown is the detail of a body that could not be read.
func NotShown(why error) string { return "(the body is not shown: " + why.Error() + ")" }

// Show returns content for a person: JSON indented, other text as it is.
// It says so where it leaves anything out.
func Show(content []byte) string {
	switch {
	case bytes.IndexByte(content[:min(len(content), 512)], 0) >= 0:
		return "(the body is binary, and is not shown)"
	case len(content) <= MaxDetail && shallowJSON(content):
		indented, err := jsontext.AppendFormat(nil, content, jsontext.WithIndent("  "), jsontext.SpaceAfterColon(true))
		if err == nil && len(indented) <= MaxDetail {
			return string(indented)
		}
	}
	return Clip(string(content))
}

// ShowValue is [Show] for a value that was decoded from JSON.
func ShowValue(value any) string {
	content, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return NotShown(err)
	}
	return Show(content)
}

// Clip cuts text at [MaxDetail]. The warning comes first, where it will be seen.
func Clip(text string) string {
	if len(text) <= MaxDetail {
		return text
	}
	end := MaxDetail
	for end > MaxDetail-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return cutWarning + text[:end]
}

var cutWarning = fmt.Sprintf("(only the first %d KiB are shown)\n", MaxDetail>>10)

func shallowJSON(content []byte) bool {
	if bytes.Count(content, []byte("{"))+bytes.Count(content, []byte("[")) <= maxIndentDepth {
		return true
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(content))
	for decoder.StackDepth() <= maxIndentDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return err == io.EOF //nolint:errorlint // the decoder's plain end
		}
	}
	return false
}

// Word returns outside text for a summary: as it is if it is one plain word,
// else quoted, so that a name cannot pass for the summary's own words.
func Word(text string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune(`"'\()`, r) }
	if text == "" || strings.ContainsFunc(text, odd) {
		return plain.Quote(text)
	}
	return text
}
