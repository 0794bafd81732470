package mcp

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Host is where a bridge finds the gate. The proxy answers for it, and no resolver knows it.
const Host = "mcp.drawbar.invalid"

// Side is who sent a message.
type Side string

// The sides.
const (
	FromClient Side = "client"
	FromServer Side = "server"
)

// A Judge rules on the messages of one connection. It is used concurrently, and may wait for a
// person until ctx is done. An error means that there is no verdict.
type Judge func(ctx context.Context, from Side, data []byte) (Verdict, error)

// An Appeal is a message that a bridge puts to the gate. Anything in the sandbox can make one up.
type Appeal struct {
	Server     Server
	Connection string
	From       Side
	Data       []byte
}

// Remote returns the judge that asks the gate behind transport, once that has answered.
func Remote(ctx context.Context, transport http.RoundTripper, server Server) (Judge, error) {
	connection := rand.Text()
	judge := func(ctx context.Context, from Side, data []byte) (verdict Verdict, err error) {
		query := url.Values{"name": {server.Name}, "place": {server.Place}, "variant": {server.Variant}, "connection": {connection}}
		r, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+Host+"/v1/"+string(from)+"?"+query.Encode(), bytes.NewReader(data))
		if err != nil {
			return verdict, err
		}
		reply, err := transport.RoundTrip(r)
		if err != nil {
			return verdict, fmt.Errorf("reach Drawbar's gate: %w", err)
		}
		defer reply.Body.Close()
		content, err := io.ReadAll(reply.Body)
		if err == nil && reply.StatusCode != http.StatusOK {
			err = fmt.Errorf("the proxy answered %d: %.300s", reply.StatusCode, bytes.TrimSpace(content))
		}
		if err == nil {
			err = json.Unmarshal(content, &verdict)
		}
		return verdict, err
	}
	_, err := judge(ctx, FromClient, nil)
	return judge, err
}

// ReadAppeal reads what [Remote] sends.
func ReadAppeal(r *http.Request) (Appeal, error) {
	query := r.URL.Query()
	appeal := Appeal{
		Server:     Server{Name: query.Get("name"), Place: query.Get("place"), Variant: query.Get("variant")},
		Connection: query.Get("connection"), From: Side(strings.TrimPrefix(r.URL.Path, "/v1/")),
	}
	if r.Method != http.MethodPost || appeal.From != FromClient && appeal.From != FromServer || len(appeal.Connection) > maxName {
		return appeal, errors.New("only `drawbar mcp`, of the same version as the proxy, speaks to this host")
	}
	err := appeal.Server.Check()
	if err == nil && r.Body != nil {
		appeal.Data, err = ReadAll(r.Body)
	}
	return appeal, err
}

// ReadAll reads one message or batch.
func ReadAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxMessage+1))
	if len(data) > MaxMessage {
		return nil, ErrTooLarge
	}
	return data, err
}
