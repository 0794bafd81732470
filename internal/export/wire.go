package export

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	logs "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"drawbar/internal/plain"
)

const (
	maxReply        = 64 << 10
	longestThrottle = time.Hour
	protobufType    = "application/x-protobuf"
)

var (
	// errRefused is wrapped when the same request would fail again.
	errRefused = errors.New("refused")
	// errData is wrapped when an event in the request may be why.
	errData = fmt.Errorf("%w", errRefused)
)

// throttled is a failure after which the collector wants no request until a time.
type throttled struct {
	error
	until time.Time
}

// A wire adds the user's headers to each request, and keeps the latest reply.
type wire struct {
	next    http.RoundTripper
	headers http.Header
	query   string // of the endpoint, which the SDK drops

	reply *http.Response
	body  []byte
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	maps.Copy(r.Header, w.headers)
	r.URL.RawQuery = w.query
	reply, err := w.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if w.body, err = io.ReadAll(io.LimitReader(reply.Body, maxReply)); err != nil {
		return nil, err
	}
	kept := *reply
	kept.Body, w.reply = io.NopCloser(bytes.NewReader(w.body)), &kept
	return &kept, nil
}

// outcome reads the reply as https://opentelemetry.io/docs/specs/otlp/#otlphttp-response defines it.
func (w *wire) outcome() (rejected int64, why string, err error) {
	code := w.reply.StatusCode
	mediaType, _, _ := mime.ParseMediaType(w.reply.Header.Get("Content-Type"))
	if code/100 == 2 {
		var accepted logs.ExportLogsServiceResponse
		if mediaType == "text/html" || mediaType == protobufType && proto.Unmarshal(w.body, &accepted) != nil {
			return 0, "", errors.New("what answered is no OTLP receiver") // such as a hotel's log-in page
		}
		partial := accepted.GetPartialSuccess()
		return max(partial.GetRejectedLogRecords(), 0), w.quote(partial.GetErrorMessage()), nil
	}

	said := strings.TrimSpace(fmt.Sprintf("%d %s", code, http.StatusText(code)))
	message := string(w.body)
	if mediaType == protobufType {
		message = statusMessage(w.body)
	}
	if message = strings.TrimSpace(message); message != "" && mediaType != "text/html" {
		said += " " + w.quote(message)
	}
	switch code {
	// OTLP would not try a 500 again, but it is what a server in trouble says to any request.
	case http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if wait := retryAfter(w.reply.Header.Get("Retry-After")); wait > 0 {
			return 0, "", &throttled{fmt.Errorf("%s; it asks for a pause of %s", said, wait.Round(time.Second)), time.Now().Add(wait)}
		}
		return 0, "", errors.New(said)
	// The Collector answers 400 to a body that is too large, and a web firewall 403 to a flagged passage.
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return 0, "", fmt.Errorf("%w with %s", errData, said)
	}
	return 0, "", fmt.Errorf("%w with %s", errRefused, said)
}

// quote makes the collector's words fit to show and to store. It may have echoed our headers.
func (w *wire) quote(message string) string {
	for _, values := range w.headers {
		for word := range strings.FieldsSeq(strings.Join(values, " ")) {
			if len(word) >= 4 {
				message = strings.ReplaceAll(message, word, "…")
			}
		}
	}
	return plain.Quote(plain.Clip(message, 200))
}

// statusMessage returns field 2 of a google.rpc.Status.
func statusMessage(status []byte) string {
	for len(status) > 0 {
		number, kind, length := protowire.ConsumeField(status)
		if length < 0 {
			break
		}
		if number == 2 && kind == protowire.BytesType {
			message, _ := protowire.ConsumeString(status[protowire.SizeTag(number):])
			return message
		}
		status = status[length:]
	}
	return ""
}

func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestThrottle)
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(time.Until(date), longestThrottle)
	}
	return 0
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// ParseHeaders reads "name=value,name=value" with percent escapes, the form of
// OTEL_EXPORTER_OTLP_HEADERS. Its error shows nothing of the text.
func ParseHeaders(text string) (http.Header, error) {
	headers := http.Header{}
	for i, pair := range strings.Split(strings.TrimPrefix(text, "\ufeff"), ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, escaped, found := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("header %d is not name=value\nhint: write a comma in a value as %%2C, and a percent sign as %%25", i+1)
		}
		headers.Add(name, value)
	}
	if len(headers) == 0 {
		return nil, errors.New("it is empty or not set")
	}
	return headers, nil
}
