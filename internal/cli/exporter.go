package cli

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"drawbar/internal/config"
	"drawbar/internal/export"
	"drawbar/internal/trace"
)

// exportGrace is how long the end of a run may wait for the collector.
const exportGrace = time.Second

var errEndpointEdited = errors.New("export.otlp_endpoint was edited, so this run sends no more; restart it, or use `drawbar export`")

// joinExport has the run exported, if the settings say so. Otherwise leave is nil.
func (a *app) joinExport(f *firewall) (leave func(), err error) {
	settings := f.settings.Export
	// Last, so that neither sandbox.env nor `mcp --env` can pass the headers on.
	defer func() {
		if settings.HeadersEnv != "" {
			a.env = slices.DeleteFunc(slices.Clone(a.env), func(entry string) bool { return strings.HasPrefix(entry, settings.HeadersEnv+"=") })
		}
	}()
	if settings.Private {
		// What the workspace's earlier runs left unsent must stay here, even if it is private only for a while.
		if err := a.exportQueue(f.install).DropPrivate(f.privacy(false)); err != nil {
			a.say("drawbar: ", "could not take this private workspace's earlier runs out of the export queue: "+err.Error())
		}
	}
	if settings.Private || settings.Endpoint == nil {
		return nil, nil
	}

	if settings.Endpoint.Scheme == "https" {
		go x509.SystemCertPool() //nolint:errcheck // read while the run starts, and not as it ends; the first request reports a failure
	}
	var ended atomic.Bool
	exporter := a.newExporter(f.install, f.recorder.store, func(message string) {
		if ended.Load() { // nothing is recorded after a run's end
			a.say("drawbar: ", message)
		} else {
			f.recorder.Record(0, trace.Notice{Topic: "export", Message: message})
		}
	})
	finish, err := exporter.Join(f.recorder.runID, export.Place{Workspace: f.source.Workspace, Dir: f.source.Dir})
	if err != nil {
		return nil, err
	}
	return func() {
		ended.Store(true)
		if err := finish(exportGrace); err != nil {
			a.say("drawbar: ", "some events are not exported yet: "+err.Error()+"\nhint: the next run sends them, and so does `drawbar export`")
		}
	}, nil
}

func (a *app) newExporter(in *install, store *trace.Store, tell func(string)) *export.Exporter {
	variable := in.settings.Export.HeadersEnv
	text := a.getenv(variable)
	collector := export.Collector{
		Endpoint: in.settings.Export.Endpoint, Transport: ownTransport{in.upstream}, Version: version(), User: a.getenv("USER"),
		Headers: func() (http.Header, error) {
			if variable == "" {
				return nil, nil
			}
			headers, err := export.ParseHeaders(text)
			if err != nil {
				return nil, fmt.Errorf("read %s, which export.headers_env names: %w", variable, err)
			}
			return headers, nil
		},
	}
	collector.Host, _ = os.Hostname() // the events are worth having without it
	if account, err := user.Current(); err == nil {
		collector.User = account.Username
	}
	return export.New(export.Options{Queue: a.exportQueue(in), Store: store, Collector: collector, Private: in.privacy(true), Tell: tell})
}

func (a *app) exportQueue(in *install) export.Queue {
	file, err := filepath.Abs(in.source.File)
	if err != nil {
		file = in.source.File
	}
	if file == in.dirs.File() {
		file = ""
	}
	return export.QueueIn(in.dirs.State, file)
}

// privacy reads the settings afresh each time. A sender also stops if they no longer name its collector.
func (in *install) privacy(sending bool) export.Privacy {
	return func(place export.Place) (bool, error) {
		source := in.source
		source.Workspace, source.Dir = place.Workspace, place.Dir
		now, err := config.Load(source)
		switch {
		case err != nil:
			return false, fmt.Errorf("see which workspaces are private: %w", err)
		case now.Export.Private:
			return true, nil
		case sending && fmt.Sprint(now.Export.Endpoint) != fmt.Sprint(in.settings.Export.Endpoint):
			return false, errEndpointEdited
		}
		return false, nil
	}
}
