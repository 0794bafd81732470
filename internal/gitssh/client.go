package gitssh

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"drawbar/internal/plain"
	"drawbar/internal/service/git/pktline"
)

// Env returns the variables that make git and git-lfs run command in place of ssh.
func Env(command []string) []string {
	return []string{"GIT_SSH_COMMAND=" + shellLine(command), "GIT_SSH_VARIANT=ssh"}
}

// A Client stands in for ssh. It runs in the sandbox, so the bridge trusts nothing that it does.
type Client struct {
	Transport http.RoundTripper // to the proxy
	Protocol  string            // GIT_PROTOCOL
	Stdin     io.Reader
	Stdout    io.Writer
}

// Run takes ssh's arguments, and returns when the remote command has ended.
func (c Client) Run(ctx context.Context, args []string) error {
	query, err := parseArgs(args)
	if err != nil {
		return err
	}
	query.Set("protocol", c.Protocol)
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+bridgeHost+"/?"+query.Encode(), io.NopCloser(c.Stdin))
	if err != nil {
		return err
	}
	r.ContentLength, r.Close = -1, true
	reply, err := c.Transport.RoundTrip(r)
	if err != nil {
		return fmt.Errorf("reach Drawbar's proxy: %w", err)
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return refusalIn(reply)
	}
	for packets := pktline.NewReader(bufio.NewReader(reply.Body)); ; {
		switch kind, payload, err := packets.Next(); {
		case err != nil:
			return fmt.Errorf("the connection to Drawbar's proxy broke: %w", err)
		case kind == pktline.Flush:
			return nil
		case len(payload) == 0:
		case payload[0] == pktline.BandError:
			return errors.New(string(payload[1:]))
		default:
			if _, err := c.Stdout.Write(payload[1:]); err != nil {
				return err
			}
		}
	}
}

// parseArgs drops the options that git and git-lfs pass. Only the port says anything about the remote.
func parseArgs(args []string) (url.Values, error) {
	query := url.Values{}
	for ; len(args) > 2 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		switch option := args[0]; {
		case option == "-p":
			args = args[1:]
			query.Set("port", args[0])
		case option == "-o":
			args = args[1:]
		case option != "--" && option != "-4" && option != "-6" && !strings.HasPrefix(option, "-o"):
			return nil, fmt.Errorf("ssh's option %s cannot be set in Drawbar's sandbox: the host's ~/.ssh/config applies", plain.Quote(option))
		}
	}
	if len(args) < 2 {
		return nil, errors.New("only git can use SSH in Drawbar's sandbox: a host and a command of git's are needed")
	}
	query.Set("destination", args[0])
	query.Set("command", strings.Join(args[1:], " "))
	return query, nil
}

const maxRefusal = 4 << 10

func refusalIn(reply *http.Response) error {
	text, _ := io.ReadAll(io.LimitReader(reply.Body, maxRefusal)) // the status says enough
	if message := strings.TrimSpace(string(text)); message != "" {
		return errors.New(plain.Line(message))
	}
	return fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
}
