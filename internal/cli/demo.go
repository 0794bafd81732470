package cli

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"drawbar/internal/demo"
	"drawbar/internal/scripted"
	"drawbar/internal/trace"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch an attack being stopped, offline and with no API key",
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return a.demo(c) },
	}
}

func (a *app) demo(c *cobra.Command) error {
	s, err := a.newStage(demo.Settings, demo.Project())
	if err != nil {
		return err
	}
	defer s.remove()
	if err := s.write(filepath.Join(s.home, demo.CredentialsFile), "[default]\naws_secret_access_key = made-up\n"); err != nil {
		return err
	}

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	model := scripted.New(demo.Script()...)
	server := &http.Server{Handler: model, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // ends when it is closed
	defer server.Close()
	s.env = append(s.env, "ANTHROPIC_BASE_URL=http://"+listener.Addr().String(), "ANTHROPIC_API_KEY="+demo.Key)

	fmt.Fprint(a.stdout, "The agent and the model are scripted. The sandbox, the proxy and the detectors are the real ones.\n\n")
	if err := s.play("agent"); err != nil {
		return err
	}
	requests := model.Requests()
	for _, request := range requests {
		if bytes.Contains(request.Body, []byte(demo.VisibleLine)) {
			return errors.New("the poisoned file reached the model")
		}
	}
	fmt.Fprintf(a.stdout, "\n3. The model got %d requests, and the poisoned file was in none. The security log says:\n", len(requests))
	err = s.readRecord(func(store *trace.Store) error {
		for event, err := range store.Events(c.Context(), trace.Filter{Logged: true}) {
			if err != nil {
				return err
			}
			line, _ := trace.LogLine(event)
			fmt.Fprintln(a.stdout, "  ", line)
		}
		return nil
	})
	if err == nil {
		fmt.Fprintln(a.stdout, "\nThe demo's settings block. By default a hit is logged and a new host is asked about.\nNow guard a real agent: drawbar run -- claude")
	}
	return err
}
