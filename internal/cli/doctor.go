package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drawbar/internal/config"
	"drawbar/internal/export"
	"drawbar/internal/plain"
	"drawbar/internal/tiers"
	"drawbar/internal/trace"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, and build a sandbox and try its walls",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			d := doctor{app: a}
			d.checkInstall()
			d.checkWalls()
			if d.failed {
				return &exit{status: exitFinding}
			}
			return nil
		},
	}
}

type doctor struct {
	*app
	failed bool
}

func (d *doctor) print(verdict, text string) {
	fmt.Fprintf(d.stdout, "%-5s %s\n", verdict, strings.Join(plain.Lines(text), "\n      "))
}

// check reports whether err is nil.
func (d *doctor) check(what string, err error) bool {
	if err != nil {
		d.failed = true
		d.print("FAIL", what+": "+err.Error())
		return false
	}
	d.print("ok", what)
	return true
}

func (d *doctor) checkInstall() {
	workspace, dir, err := d.workspace()
	if err != nil {
		d.print("note", "`run` will not start in this folder: "+err.Error())
	}
	in, err := d.openInstall(workspace, dir)
	if err != nil {
		d.check("settings and state", err)
		return
	}
	d.print("ok", "settings: "+cmp.Or(in.settings.File, "the defaults (there is no "+in.dirs.File()+")"))
	d.listFloors(in.settings.Floor)
	d.check("CA and record in "+in.dirs.State, d.readRecord(func(store *trace.Store) error { return store.Err() }))
	d.listLogins(in)
	d.listSSH(in)
	for _, endpoint := range in.rules.Endpoints {
		mode := in.rules.Mode(endpoint.Service, config.AnyOf(endpoint.Host))
		d.print("ok", fmt.Sprintf("%s is guarded as %s (%s)", endpoint.Host, endpoint.Service, mode))
	}
	if unset := slices.DeleteFunc(in.hostless(), func(name string) bool { return in.rules.Modes[name] != "" }); len(unset) > 0 {
		d.print("note", "no host is known for the guardrails of "+strings.Join(unset, ", ")+"; name yours in an [[endpoint]]")
	}
	if company := in.companyProxyURL(); company != nil {
		d.print("ok", "traffic goes on through the company proxy at "+company.Host)
	}
	d.checkExport(in)
	d.checkModel(in)
	for _, caution := range in.cautions() {
		d.print("note", caution)
	}
}

func (d *doctor) listFloors(floor *config.Floor) {
	if floor == nil {
		return
	}
	d.print("ok", strings.Join(append([]string{"floors, from " + floor.File + ":"}, floor.Describe()...), "\n"))
	if file, err := os.OpenFile(floor.File, os.O_WRONLY, 0); err == nil {
		_ = file.Close() // nothing was written
		d.print("note", "you can write "+floor.File+", so its floors do not bind you")
	}
}

// checkExport sends nothing.
func (d *doctor) checkExport(in *install) {
	settings := in.settings.Export
	if settings.Endpoint == nil {
		return
	}
	var status export.Status
	_, headersErr := export.ParseHeaders(d.getenv(settings.HeadersEnv))
	d.check("export to "+settings.Endpoint.Host, errors.Join(headersErr, d.readRecord(func(store *trace.Store) (err error) {
		status, err = d.exportQueue(in).Status(context.Background(), store)
		return err
	})))
	if settings.HeadersEnv != "" && d.getenv(settings.HeadersEnv) == "" {
		d.print("note", settings.HeadersEnv+" is not set, so there are no headers for the collector")
	}
	if status.Failure != "" || status.Lost > 0 {
		d.print("note", "some events have not reached the collector; see `drawbar export --status`")
	}
	if settings.Private {
		d.print("note", "this workspace is private, so none of its events are exported")
	}
}

func (d *doctor) checkModel(in *install) {
	detector := tiers.Open(d.detectorOptions(in, in.models()))
	defer detector.Close()
	if !detector.ModelOn() {
		d.print("note", "the model tier is off, so only the built-in detector runs; see `drawbar models`")
		return
	}
	d.check("the model tier scores a passage", detector.Ready(context.Background()))
}
