package consent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/platform"
	"drawbar/internal/policy"
)

// A Grant is one run's standing yes.
type Grant struct {
	policy.Grant
	RunID string `json:"run_id"`
}

// ErrNoGrant is the error for an id that no run knows.
var ErrNoGrant = errors.New("there is no such grant: it may have run out, or its run ended")

// Waiting lists the open prompts of every run that shares stateDir, the most urgent first.
// With an error it still returns the prompts of the runs that answered.
func Waiting(ctx context.Context, stateDir string) ([]flow.Prompt, error) {
	prompts, err := gather[flow.Prompt](ctx, stateDir, "prompts")
	slices.SortStableFunc(prompts, func(a, b flow.Prompt) int { return a.Deadline.Compare(b.Deadline) })
	return prompts, err
}

// Grants is [Waiting] for grants.
func Grants(ctx context.Context, stateDir string) ([]Grant, error) {
	return gather[Grant](ctx, stateDir, "grants")
}

// Revoke ends a grant that [Grants] listed.
func Revoke(ctx context.Context, stateDir string, grant Grant) error {
	_, err := call(ctx, stateDir, grant.RunID, http.MethodDelete, "/grants/"+url.PathEscape(grant.ID))
	return err
}

// Live lists the ids of the runs that have not ended, suspended ones included.
func Live(ctx context.Context, stateDir string) ([]string, error) {
	runIDs, err := listening(stateDir)
	return slices.DeleteFunc(runIDs, func(runID string) bool {
		conn, err := dial(ctx, stateDir, runID)
		if err == nil {
			_ = conn.Close()
		}
		return dead(err)
	}), err
}

// listening lists the runs that have a socket. A killed run leaves its own behind.
func listening(stateDir string) (runIDs []string, err error) {
	sockets, err := os.ReadDir(socketDir(stateDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, socket := range sockets {
		if runID, ok := strings.CutSuffix(socket.Name(), ".sock"); ok {
			runIDs = append(runIDs, runID)
		}
	}
	return runIDs, nil
}

func dead(err error) bool {
	return platform.Refused(err) || errors.Is(err, fs.ErrNotExist)
}

// gather asks the runs all at once, so that a suspended one does not hold up the rest.
func gather[T any](ctx context.Context, stateDir, what string) ([]T, error) {
	runIDs, err := listening(stateDir)
	items, failures := make([][]T, len(runIDs)), make([]error, len(runIDs))
	var asking sync.WaitGroup
	for i, runID := range runIDs {
		asking.Go(func() {
			reply, err := call(ctx, stateDir, runID, http.MethodGet, "/"+what)
			if err == nil {
				err = json.Unmarshal(reply, &items[i])
			}
			switch {
			case dead(err):
				_ = os.Remove(socketPath(stateDir, runID))
			case errors.Is(err, io.EOF) || platform.Reset(err):
				// It ended as we asked, and so has none.
			case err != nil:
				failures[i] = fmt.Errorf("ask run %s for its %s: %w", runID, what, err)
			}
		})
	}
	asking.Wait()
	return append([]T{}, slices.Concat(items...)...), errors.Join(append(failures, err)...)
}

// Send answers a prompt that [Waiting] listed.
func Send(ctx context.Context, stateDir string, prompt flow.Prompt, answer flow.Answer, via string) error {
	path := "/prompts/" + url.PathEscape(prompt.ID) + "/" + url.PathEscape(string(answer)) + "?via=" + url.QueryEscape(via)
	_, err := call(ctx, stateDir, prompt.RunID, http.MethodPost, path)
	return err
}

// A run that is suspended accepts the connection and says nothing.
const callTimeout = 3 * time.Second

func dial(ctx context.Context, stateDir, runID string) (net.Conn, error) {
	return platform.AtShortPath(socketPath(stateDir, runID), func(short string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", short)
	})
}

func call(ctx context.Context, stateDir, runID, method, path string) ([]byte, error) {
	client := http.Client{Timeout: callTimeout, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dial(ctx, stateDir, runID)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, method, "http://run"+path, nil)
	if err != nil {
		return nil, err
	}
	reply, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	content, err := io.ReadAll(reply.Body)
	if err == nil && reply.StatusCode != http.StatusOK {
		err = errors.New(strings.TrimSpace(string(content)))
	}
	return content, err
}
