// Package console is the web console: a page that is embedded in the program, and the JSON
// behind it. It knows of runs only through the state folder, so it covers them all.
//
// Nearly all that it shows was written by an attacker. The server passes that on as JSON,
// and the page makes text nodes of it. Start with [New].
package console

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/policy"
	"drawbar/internal/trace"
)

// Options is what the console shows and changes.
type Options struct {
	StateDir string
	Record   *trace.Store
	Settings config.Source // with no workspace
	// Guarded returns the hosts that the settings and the user's tools give to guardrails in a
	// workspace, and names the guardrails that are on but have none.
	Guarded func(workspace string, settings *config.Settings) (endpoints []policy.Endpoint, hostless []string)
	// Models opens the models under the settings as they are now.
	Models func() (Models, error)
	// Notify shows a desktop notification until ctx is done. It may be nil.
	Notify func(ctx context.Context, title, body string)
}

// A Console serves one person, who proves it with the token in [Console.Link].
type Console struct {
	Options
	listener net.Listener
	token    string
	stories  *stories
	puller   puller
}

// New returns a console with a fresh token. The listener must be on loopback.
func New(listener net.Listener, options Options) (*Console, error) {
	if at, ok := listener.Addr().(*net.TCPAddr); !ok || !at.IP.IsLoopback() {
		return nil, errors.New("the console listens on loopback only")
	}
	return &Console{Options: options, listener: listener, token: rand.Text(), stories: newStories(options.Record)}, nil
}

// Link returns the address to open. The token is in its fragment, which no browser sends or passes on.
func (c *Console) Link() string { return "http://" + c.listener.Addr().String() + "/#token=" + c.token }

// Serve serves until ctx is done, and closes the listener. A download in progress is undone.
func (c *Console) Serve(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer c.puller.close()
	defer stop()
	if c.Notify != nil {
		background.Go(func() { c.alert(ctx, time.Tick(alertEvery)) })
	}
	server := &http.Server{
		Handler: c.handler(), DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(c.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (c *Console) handler() http.Handler {
	api := http.NewServeMux()
	api.Handle("GET /api/token", answering(func(*http.Request) (any, error) { return "accepted", nil }))
	api.Handle("GET /api/now", answering(c.now))
	api.Handle("POST /api/answer", acting(c.answer))
	api.Handle("GET /api/grants", answering(c.grants))
	api.Handle("POST /api/revoke", acting(c.revoke))
	api.Handle("GET /api/runs", answering(c.runs))
	api.Handle("GET /api/runs/{id}", answering(c.run))
	api.Handle("GET /api/events", answering(c.events))
	api.Handle("GET /api/workspaces", answering(c.workspaces))
	api.Handle("GET /api/settings", answering(c.settings))
	api.Handle("POST /api/settings", acting(c.set))
	api.Handle("GET /api/models", answering(c.models))
	api.Handle("POST /api/models/plan", acting(c.planPull))
	api.Handle("POST /api/models/pull", acting(c.startPull))
	api.Handle("POST /api/models/cancel", acting(c.cancelPull))
	api.Handle("POST /api/models/remove", acting(c.removeModel))

	all := http.NewServeMux()
	all.Handle("/api/", behindToken(c.token, api))
	all.Handle("/", page())
	return guarded(c.listener.Addr().String(), all)
}
