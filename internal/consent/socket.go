package consent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/platform"
	"drawbar/internal/policy"
)

// Only the user can enter this folder, and the sandbox does not have it.
func socketDir(stateDir string) string { return filepath.Join(stateDir, "approvals") }

func socketPath(stateDir, runID string) string {
	return filepath.Join(socketDir(stateDir), runID+".sock")
}

// A Ledger holds a run's grants.
type Ledger interface {
	Grants() []policy.Grant
	Revoke(id string) bool
}

// Listen lets other processes of the same user answer b's prompts and revoke the run's grants.
func (b *Broker) Listen(stateDir string, ledger Ledger) (stop func(), err error) {
	path := socketPath(stateDir, b.runID)
	listener, err := listen(path)
	if err != nil {
		return nil, fmt.Errorf("open the approval channel: %w", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /prompts", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(b.Pending())
	})
	routes.HandleFunc("POST /prompts/{id}/{answer}", func(w http.ResponseWriter, r *http.Request) {
		via := ViaApprovals
		if r.URL.Query().Get("via") == ViaConsole {
			via = ViaConsole
		}
		if err := b.Answer(r.PathValue("id"), flow.Answer(r.PathValue("answer")), via); err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
		}
	})
	routes.HandleFunc("GET /grants", func(w http.ResponseWriter, _ *http.Request) {
		var grants []Grant
		for _, grant := range ledger.Grants() {
			grants = append(grants, Grant{grant, b.runID})
		}
		_ = json.NewEncoder(w).Encode(grants)
	})
	routes.HandleFunc("DELETE /grants/{id}", func(w http.ResponseWriter, r *http.Request) {
		if !ledger.Revoke(r.PathValue("id")) {
			http.Error(w, ErrNoGrant.Error(), http.StatusNotFound)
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
	draft := path + ".new"
	if runtime.GOOS == "windows" { // which does not promise that a renamed socket can be reached
		draft = path
	}
	listener, err := platform.AtShortPath(draft, func(short string) (net.Listener, error) { return net.Listen("unix", short) })
	if err != nil {
		return nil, err
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	if err := errors.Join(os.Chmod(draft, 0o600), os.Rename(draft, path)); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}
