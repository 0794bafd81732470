package trace

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"strings"

	"drawbar/internal/plain"
)

// A fixed width makes times sort as text.
const jsonTime = "2006-01-02T15:04:05.000000Z07:00"

// WriteJSON writes each event as one flat object on a line of its own.
func WriteJSON(w io.Writer, events iter.Seq2[Event, error]) error {
	return writeEach(w, events, func(e Event) (string, error) {
		data, err := e.MarshalJSON()
		return string(data) + "\n", err
	})
}

// MarshalJSON returns one flat object. Invisible characters are written as
// escapes, so that it is safe on a terminal and still decodes to the same text.
func (e Event) MarshalJSON() ([]byte, error) {
	head, err := encode(struct {
		RunID   string `json:"run_id"`
		Time    string `json:"time"`
		Kind    Kind   `json:"kind"`
		Request uint64 `json:"request,omitempty"`
	}{e.RunID, e.Time.UTC().Format(jsonTime), e.Payload.Kind(), e.Request})
	if err != nil {
		return nil, err
	}
	// Every payload has a field that is never left out.
	payload, err := encode(clipped(e.Payload))
	if err != nil {
		return nil, err
	}
	if e.ID != 0 {
		payload = fmt.Sprintf(`%s,"id":%d,"hash":%q}`, strings.TrimSuffix(payload, "}"), e.ID, e.Hash)
	}
	return []byte(plain.JSON([]byte(strings.TrimSuffix(head, "}") + "," + strings.TrimPrefix(payload, "{")))), nil
}

func encode(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}
