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
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"drawbar/internal/flow"
)

// Only the user can enter this folder, and the sandbox does not have it.
func socketDir(stateDir string) string { return filepath.Join(stateDir, "approvals") }

// Listen lets other processes of the same user list and answer b's prompts.
func (b *Broker) Listen(stateDir string) (stop func(), err error) {
	path := filepath.Join(socketDir(stateDir), b.runID+".sock")
	listener, err := listen(path)
	if err != nil {
		return nil, fmt.Errorf("open the approval channel: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /prompts", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(b.Pending())
	})
	routes.HandleFunc("POST /prompts/{id}/{answer}", func(w http.ResponseWriter, r *http.Request) {
		if err := b.Answer(r.PathValue("id"), flow.Answer(r.PathValue("answer"))); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: callTimeout}
	go func() { _ = server.Serve(listener) }() // ends only when stopped
	return func() {
		// An answer can end the run; its sender should still hear that it counted.
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = server.Shutdown(ctx)
		_ = os.Remove(path)
	}, nil
}

func listen(path string) (net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// It gets its name once it listens, so a named socket that refuses is a dead run's.
	listener, err := atShortPath(path+".new", func(short string) (net.Listener, error) { return net.Listen("unix", short) })
	if err != nil {
		return nil, err
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(path+".new", 0o600), os.Rename(path+".new", path)); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// atShortPath calls use with a name for path that fits a socket address.
func atShortPath[T any](path string, use func(string) (T, error)) (T, error) {
	if len(path) < len(syscall.RawSockaddrUnix{}.Path) {
		return use(path)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return *new(T), err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)))
}

// Waiting lists the open prompts of every run that shares stateDir, the most urgent first.
// With an error it still returns the prompts of the runs that answered.
func Waiting(ctx context.Context, stateDir string) ([]flow.Prompt, error) {
	sockets, err := os.ReadDir(socketDir(stateDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var all []flow.Prompt
	var failures []error
	for _, socket := range sockets {
		runID, ok := strings.CutSuffix(socket.Name(), ".sock")
		if !ok {
			continue
		}
		var prompts []flow.Prompt
		reply, err := call(ctx, stateDir, runID, http.MethodGet, "/prompts")
		if err == nil {
			err = json.Unmarshal(reply, &prompts)
		}
		switch {
		case errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist):
			_ = os.Remove(filepath.Join(socketDir(stateDir), socket.Name()))
		case err != nil:
			failures = append(failures, fmt.Errorf("ask run %s for its prompts: %w", runID, err))
		}
		all = append(all, prompts...)
	}
	slices.SortStableFunc(all, func(a, b flow.Prompt) int { return a.Deadline.Compare(b.Deadline) })
	return all, errors.Join(failures...)
}

// Send answers a prompt that [Waiting] listed.
func Send(ctx context.Context, stateDir string, prompt flow.Prompt, answer flow.Answer) error {
	path := "/prompts/" + url.PathEscape(prompt.ID) + "/" + url.PathEscape(string(answer))
	_, err := call(ctx, stateDir, prompt.RunID, http.MethodPost, path)
	return err
}

// A run that is suspended accepts the connection and says nothing.
const callTimeout = 3 * time.Second

func call(ctx context.Context, stateDir, runID, method, path string) ([]byte, error) {
	client := http.Client{Timeout: callTimeout, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return atShortPath(filepath.Join(socketDir(stateDir), runID+".sock"), func(short string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, "unix", short)
			})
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
