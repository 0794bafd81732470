package cli

import (
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/export"
	"drawbar/internal/plain"
	"drawbar/internal/trace"
)

func (a *app) exportCommand() *cobra.Command {
	var onlyStatus, asJSON bool
	command := &cobra.Command{
		Use:   "export",
		Short: "Send the events that wait to the OpenTelemetry collector",
		Long: "Send the events that wait to the OpenTelemetry collector, and say where export stands.\n\n" +
			"Runs do this by themselves once export.otlp_endpoint is set.\nThe exit status is 1 if sending fails.",
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return a.export(c, !onlyStatus, asJSON) },
	}
	command.Flags().BoolVar(&onlyStatus, "status", false, "send nothing")
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return command
}

type exportReport struct {
	Endpoint string `json:"endpoint"` // "" if export is off
	export.Status
}

func (a *app) export(c *cobra.Command, send, asJSON bool) error {
	ctx, stop := signal.NotifyContext(c.Context(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	dirs, source, err := a.settingsSource("")
	if err != nil {
		return err
	}
	settings, err := config.Load(source)
	if err != nil {
		return err
	}
	// No credential is looked for, as none is needed.
	in := (&install{dirs: dirs, source: source, host: discover.Host{Env: a.env, Home: a.getenv("HOME")}, found: new(discover.Found)}).with(settings)
	store, err := trace.Open(dirs.State)
	if err != nil {
		return err
	}
	defer store.Close()

	var report exportReport
	var failure error
	if settings.Export.Endpoint != nil {
		exporter := a.newExporter(in, store, func(message string) { a.say("drawbar: ", message) })
		if report.Endpoint = exporter.Collector.String(); send {
			failure = exporter.Flush(ctx)
		}
	}
	if report.Status, err = a.exportQueue(in).Status(c.Context(), store); err != nil {
		return err
	}
	if asJSON {
		err = a.printJSON(report)
	} else {
		_, err = fmt.Fprint(a.stdout, report)
	}
	if failure != nil {
		return &exit{exitFinding, errors.Join(failure, err)}
	}
	return err
}

func (r exportReport) String() string {
	var text strings.Builder
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&text, "%-10s %s\n", name+":", plain.Line(fmt.Sprintf(format, args...)))
	}
	if r.Endpoint == "" {
		row("collector", "none; export is off until export.otlp_endpoint is set")
		if r.Status == (export.Status{}) {
			return text.String()
		}
	} else {
		row("collector", "%s", r.Endpoint)
	}
	row("waiting", "%s", plain.Count(r.Backlog, "event"))
	if r.Sent > 0 {
		row("sent", "%s, the last at %s", plain.Count(r.Sent, "event"), r.LastSent.Local().Format(time.DateTime))
	}
	if r.Lost > 0 {
		row("lost", "up to %s; most recently, %s", plain.Count(r.Lost, "event"), r.LastLoss)
	}
	if r.Failure != "" {
		row("failing", "since %s: %s", r.FailingSince.Local().Format(time.DateTime), r.Failure)
	}
	return text.String()
}
