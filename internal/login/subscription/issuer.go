package subscription

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"drawbar/internal/body"
	"drawbar/internal/discover/host"
	"drawbar/internal/lazy"
)

const (
	asJSON = "application/json"
	asForm = "application/x-www-form-urlencoded"

	maxMessage  = 64 << 10 // to or from a token endpoint
	answerLimit = 30 * time.Second
	// usualLife stands in for an expires_in that the server has left out.
	usualLife = time.Hour
)

// A grant is a token endpoint's yes (RFC 6749, section 5.1).
type grant struct {
	tokens
	reply document
}

// A denial is its no. Only the code is kept, since the rest may repeat a token.
type denial struct {
	status int
	code   string
}

func (d *denial) Error() string { return fmt.Sprintf("the server answered %d (%s)", d.status, d.code) }

var (
	errorCode = lazy.Regexp(`^[a-z_]{1,40}$`)
	deadCode  = lazy.Regexp(`^(invalid_grant|refresh_token_(expired|reused|invalidated))$`)
)

// isFinal reports whether err says that a refresh token will never work again.
func isFinal(err error) bool {
	d, ok := errors.AsType[*denial](err)
	return ok && deadCode().MatchString(d.code)
}

// call follows no redirect, and no context can cut it short: once the issuer has a
// refresh token, its answer is the only copy of the log-in.
func (s *store) call(method, address string, content []byte, header, value string) (document, error) {
	ctx, cancel := context.WithTimeout(context.Background(), answerLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{header: {value}, "Accept": {asJSON}, "User-Agent": {"drawbar"}}
	response, err := s.host.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := readReply(response)
	if response.StatusCode != http.StatusOK {
		code := cmp.Or(text(reply, "error"), text(object(reply, "error"), "code"), text(object(reply, "error"), "type"))
		if !errorCode().MatchString(code) {
			code = "server_error"
		}
		return nil, &denial{response.StatusCode, code}
	}
	return reply, err
}

// post asks for tokens.
func (s *store) post(media string, fields url.Values) (*grant, error) {
	reply, err := s.call(http.MethodPost, "https://"+s.tokenHosts[0]+s.tokenPath, encode(media, fields), "Content-Type", media)
	if err != nil {
		return nil, err
	}
	if text(reply, "access_token") == "" {
		return nil, errors.New("the server's answer holds no token")
	}
	return &grant{reply: reply, tokens: tokens{
		access: text(reply, "access_token"), refresh: text(reply, "refresh_token"), id: text(reply, "id_token"), scope: text(reply, "scope"),
		expiry: cmp.Or(deadline(reply, "expires_in"), time.Now().Add(usualLife)), refreshExpiry: deadline(reply, "refresh_token_expires_in"),
	}}, nil
}

func encode(media string, fields url.Values) []byte {
	if media == asForm {
		return []byte(fields.Encode())
	}
	flat := map[string]string{}
	for name := range fields {
		flat[name] = fields.Get(name)
	}
	content, _ := json.Marshal(flat) // strings cannot fail
	return content
}

func readReply(response *http.Response) (reply document, err error) {
	decoded, err := body.Decode(response.Body, body.Codings(response.Header))
	if err != nil {
		return nil, err
	}
	defer decoded.Close()
	content, err := io.ReadAll(io.LimitReader(decoded, maxMessage))
	if err == nil {
		err = host.DecodeJSON(content, &reply)
	}
	return reply, err
}

// deadline reads a number of seconds from now. It is zero if there is none.
func deadline(reply document, key string) time.Time {
	if span := instant(reply, key, time.Second); span.UnixMilli() > 0 {
		return time.UnixMilli(time.Now().UnixMilli() + span.UnixMilli())
	}
	return time.Time{}
}
