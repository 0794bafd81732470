package aws

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	awsservice "drawbar/internal/service/aws"
)

// maxReply is for the replies that are read whole: errors, and those that may hold new keys.
const maxReply = 64 << 20

// A verdict is what a reply says of the keys that signed its request.
type verdict int

const (
	keysAccepted verdict = iota
	keysUnknown
	keysExpired
)

var (
	// S3 repeats the canonical request as spaced hexadecimal, in which the vault finds no token.
	inHex   = lazy.Regexp(`(<(?:CanonicalRequest|StringToSign)Bytes>)[^<]*`)
	expired = lazy.Regexp(`(^|[>"#])(ExpiredToken(Exception)?|RequestExpired|TokenRefreshRequired)([<":]|$)`)
	unknown = lazy.Regexp(`InvalidClientTokenId|InvalidAccessKeyId|InvalidToken|UnrecognizedClientException|AuthFailure`)
)

// scrub hides what the vault cannot: the real signature, which would work outside the
// sandbox, and the forms that only AWS uses. Unless it is a success, the reply is then in memory.
func scrub(reply *http.Response, signature string) (verdict, error) {
	blank := strings.Repeat("0", len(signature))
	for _, values := range reply.Header {
		for i, value := range values {
			values[i] = strings.ReplaceAll(value, signature, blank)
		}
	}
	if reply.StatusCode < http.StatusMultipleChoices || reply.StatusCode == http.StatusNotModified {
		return keysAccepted, nil
	}
	content, err := readContent(reply)
	if err != nil {
		return keysAccepted, err
	}
	if len(content) > 0 {
		setContent(reply, inHex().ReplaceAll(bytes.ReplaceAll(content, []byte(signature), []byte(blank)), []byte("$1")))
	}
	switch kind := reply.Header.Get("X-Amzn-Errortype"); {
	case expired().MatchString(kind) || expired().Match(content):
		return keysExpired, nil
	case unknown().MatchString(kind) || unknown().Match(content):
		return keysUnknown, nil
	}
	return keysAccepted, nil
}

// readContent takes the reply's body, decoded.
func readContent(reply *http.Response) (content []byte, err error) {
	raw := reply.Body
	defer raw.Close()
	if reply.Body = http.NoBody; reply.ContentLength == 0 || reply.Request != nil && reply.Request.Method == http.MethodHead {
		return nil, nil
	}
	decoded, err := body.Decode(raw, body.Codings(reply.Header))
	if err == nil {
		defer decoded.Close()
		if content, err = io.ReadAll(io.LimitReader(decoded, maxReply+1)); len(content) > maxReply {
			err = fmt.Errorf("it is over %d MiB", maxReply>>20)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("it was sent, but the reply could not be checked for real keys: %w", err)
	}
	return content, nil
}

func setContent(reply *http.Response, content []byte) {
	reply.Header.Del("Content-Encoding")
	reply.Header.Del("X-Amz-Crc32") // of what the server wrote
	reply.Header.Set("Content-Length", strconv.Itoa(len(content)))
	reply.Body, reply.ContentLength = io.NopCloser(bytes.NewReader(content)), int64(len(content))
}

// refusal is a 403 in the call's own protocol, which clients show and do not retry.
func refusal(out *http.Request, r *flow.Request, why error) *http.Response {
	ours := awsservice.Service{}.Refuse(r, "Drawbar did not sign this request: "+why.Error())
	reply := &http.Response{StatusCode: ours.Status, Header: http.Header{"Content-Type": {ours.ContentType}}, Request: out}
	maps.Copy(reply.Header, ours.Header)
	setContent(reply, ours.Body)
	return reply
}
