package reply

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/smithy-go/eventstream"
	"github.com/go-json-experiment/json"
)

// An eventStream is AWS's binary framing. Converse names its events in a header;
// invoke-with-response-stream calls each one a chunk, and has the model's own inside, in base64.
type eventStream struct {
	in      *bufio.Reader
	chunked bool
}

func (s *eventStream) next() (*frame, error) {
	head, err := s.in.Peek(4)
	if len(head) == 0 {
		return nil, err
	} else if err != nil {
		return nil, notEOF(err)
	}
	size := binary.BigEndian.Uint32(head)
	if size > MaxFrame {
		return nil, errFrameTooLarge
	}
	raw := make([]byte, size)
	if _, err := io.ReadFull(s.in, raw); err != nil {
		return nil, notEOF(err)
	}
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(raw), nil)
	if err != nil {
		return nil, fmt.Errorf("decode an event: %w", err)
	}
	headers := message.Headers
	f := &frame{raw: string(raw), name: header(headers, ":event-type")}
	switch kind := header(headers, ":message-type"); {
	case kind == "exception" || kind == "error":
		f.failure = true
	case f.name == "chunk":
		s.chunked, f.name = true, ""
		var chunk struct {
			Bytes []byte `json:"bytes"`
		}
		if err := json.Unmarshal(message.Payload, &chunk); err != nil || chunk.Bytes == nil {
			return nil, errors.Join(errors.New("a chunk has no readable bytes"), err)
		}
		f.data = string(chunk.Bytes)
		f.with = func(_, data string) string { return encodeMessage(headers, chunkOf(data)) }
	default:
		f.data = string(message.Payload)
		f.with = func(_, data string) string { return encodeMessage(headers, data) }
	}
	return f, nil
}

func header(headers eventstream.Headers, name string) string {
	if value := headers.Get(name); value != nil {
		return value.String()
	}
	return ""
}

func chunkOf(data string) string {
	return `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(data)) + `"}`
}

func (s *eventStream) format(name, data string) string {
	if s.chunked {
		name, data = "chunk", chunkOf(data)
	}
	return encodeMessage(eventstream.Headers{
		{Name: ":event-type", Value: eventstream.StringValue(name)},
		{Name: ":content-type", Value: eventstream.StringValue("application/json")},
		{Name: ":message-type", Value: eventstream.StringValue("event")},
	}, data)
}

func encodeMessage(headers eventstream.Headers, payload string) string {
	var out strings.Builder
	// It fails only on sizes that no decoded message has.
	_ = eventstream.NewEncoder().Encode(&out, eventstream.Message{Headers: headers, Payload: []byte(payload)})
	return out.String()
}
