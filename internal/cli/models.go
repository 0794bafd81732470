package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"drawbar/internal/classifier"
	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/flow"
	"drawbar/internal/models"
	"drawbar/internal/plain"
	"drawbar/internal/upstream"
)

func (a *app) modelsCommand() *cobra.Command {
	var asJSON, yes bool
	command := &cobra.Command{
		Use: "models", Short: "List, pull and remove the detector's models", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.listModels(asJSON) },
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	pull := &cobra.Command{
		Use: "pull [NAME]", Short: "Install what the settings need, or one model", Args: cobra.MaximumNArgs(1),
		Long: "Install what the settings need: by default ONNX Runtime and the built-in model, which turns the model tier on.\n\n" +
			`NAME is "builtin", "runtime", or a hub id such as owner/name or owner/name@revision.`,
		RunE: func(c *cobra.Command, args []string) error { return a.pullModels(c.Context(), args, yes) },
	}
	pull.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	command.AddCommand(pull, &cobra.Command{
		Use: "rm NAME", Short: "Remove a model or the runtime", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.removeModel(args[0]) },
	})
	return command
}

// openModels reads the settings, but no credential, and makes no CA.
func (a *app) openModels() (*models.Store, *install, error) {
	workspace, _, _ := a.workspace() // none in a folder such as HOME, where these commands work too
	dirs, source, err := a.settingsSource(workspace)
	if err != nil {
		return nil, nil, err
	}
	settings, err := config.Load(source)
	if err != nil {
		return nil, nil, err
	}
	in := &install{host: discover.Host{Env: a.env, Home: a.getenv("HOME"), Project: workspace}, found: new(discover.Found)}
	return models.Open(dirs.State, in.host), in.with(settings), nil
}

// ownClient is for Drawbar's own requests, to the places that the user has named.
// It keeps to the company proxy, extra_ca and connect_to.
func (in *install) ownClient() *http.Client {
	return &http.Client{Transport: ownTransport{in.upstream}}
}

type ownTransport struct{ upstream *upstream.Client }

func (t ownTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	target, err := flow.TargetOf(r.URL)
	if err != nil {
		return nil, err
	}
	return t.upstream.Send(r, target, upstream.Reach{Any: true}) // a mirror or a judge is often on a private address
}

func (a *app) listModels(asJSON bool) error {
	store, in, err := a.openModels()
	if err != nil {
		return err
	}
	entries, err := store.List(in.settings.Detect)
	if asJSON {
		return errors.Join(err, a.printJSON(entries))
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATUS\tSIZE\tVERSION\tUSED FOR")
	for _, e := range entries {
		size := "-"
		if e.Size > 0 {
			size = byteSize(e.Size)
		}
		uses := strings.Trim(fmt.Sprint(e.UsedFor), "[]")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", plain.Line(e.Name), e.Status, size, plain.Line(cmp.Or(e.Version, "-")), cmp.Or(uses, "-"))
	}
	err = errors.Join(err, table.Flush())
	for _, e := range entries {
		if e.Problem != "" && len(e.UsedFor) == 0 { // the rest come with the tier's state
			a.say("note: ", e.Problem)
		}
	}
	a.tellTier(store, in.settings.Detect)
	return err
}

// tierState says what the settings and the store now come to, and how to change that.
func tierState(store *models.Store, settings config.Detect) (state, advice string) {
	plan, err := store.Resolve(settings)
	if err == nil && plan.Enabled && len(plan.Missing) == 0 {
		_, err = classifier.FindWorker()
	}
	switch {
	case err != nil:
		return "The model tier is on, but cannot run: " + err.Error(), ""
	case len(plan.Missing) > 0:
		return "The model tier is on, but lacks: " + strings.Trim(fmt.Sprint(plan.Missing), "[]") + ".",
			" `drawbar models pull` fetches that, as the next run would."
	case plan.Enabled:
		return "The model tier is on.", ""
	case len(models.Needs(settings)) == 0:
		return "The model tier is off, by the settings.", ""
	}
	return "The model tier is off.", " `drawbar models pull` turns it on."
}

func (a *app) tellTier(store *models.Store, settings config.Detect) {
	state, advice := tierState(store, settings)
	a.say("", state+advice)
}

func (a *app) pullModels(ctx context.Context, args []string, yes bool) error {
	store, in, err := a.openModels()
	if err != nil {
		return err
	}
	settings := in.settings.Detect
	names := models.Needs(settings)
	if len(args) > 0 {
		names = []models.Name{models.Name(args[0])}
		if _, err := models.ParseName(args[0]); err != nil {
			return err
		}
	}
	job, err := store.Prepare(ctx, models.Options{Client: in.ownClient()}, names)
	if err != nil {
		return err
	}
	if a.printParts(job.Parts()) {
		if err := a.confirmPull(yes); err != nil {
			return err
		}
		if err := a.runPull(ctx, job); err != nil {
			return err
		}
	}
	for _, name := range names {
		chosen := func(surface flow.Surface) bool { return settings.ModelFor(surface) == config.Model(name) }
		if _, _, onHub := config.Model(name).Hub(); onHub && !slices.ContainsFunc(config.ModelSurfaces(), chosen) {
			a.say("hint: ", fmt.Sprintf("to use it, set model = %q under [detect]", name))
		}
	}
	a.tellTier(store, settings)
	return nil
}

// printParts states the sizes, and reports whether there is anything to do.
func (a *app) printParts(parts []models.Part) (work bool) {
	for _, part := range parts {
		what := "already installed, and verified"
		if !part.Installed {
			work, what = true, "nothing to download"
			if part.Download > 0 {
				what = byteSize(part.Download) + " to download from " + part.From
			}
			what += ", " + byteSize(part.Disk) + " on disk"
		}
		fmt.Fprintln(a.stdout, plain.Line(fmt.Sprintf("%s (%s): %s", part.Name, part.Version, what)))
	}
	if len(parts) == 0 {
		fmt.Fprintln(a.stdout, "The settings need nothing pulled.")
	}
	return work
}

func (a *app) confirmPull(yes bool) error {
	if yes {
		return nil
	}
	if !term.IsTerminal(int(a.stdin.Fd())) {
		return errors.New("nothing was pulled: there is no terminal to ask on\nhint: add --yes to agree")
	}
	fmt.Fprint(a.stderr, "Go on? [y/N] ")
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		a.say("", "Nothing was pulled.")
		return &exit{status: 1}
	}
	return nil
}

// runPull shows the job's progress on stderr, and undoes it on Ctrl-C.
func (a *app) runPull(ctx context.Context, job *models.Job) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	live, last := term.IsTerminal(int(a.stderr.Fd())), ""
	err := job.Run(ctx, func(p models.Progress) {
		step := fmt.Sprintf("%s: %s", p.Name, p.Stage)
		line := step
		if p.Total > 0 && p.Stage != models.Unpacking {
			line += fmt.Sprintf(", %s of %s (%d%%)", byteSize(p.Done), byteSize(p.Total), 100*p.Done/p.Total)
			step += fmt.Sprint(10 * p.Done / p.Total) // a log gets a line for each tenth
		}
		if live {
			// Cut to the width, since a line that wraps cannot be drawn over.
			width, _, _ := term.GetSize(int(a.stderr.Fd()))
			fmt.Fprint(a.stderr, "\r\x1b[K"+plain.Clip(line, max(cmp.Or(width, 80)-1, 1)))
		} else if step != last {
			fmt.Fprintln(a.stderr, line)
		}
		last = step
	})
	if live {
		fmt.Fprint(a.stderr, "\r\x1b[K")
	}
	if err != nil && ctx.Err() != nil {
		return &exit{status: 128 + int(syscall.SIGINT), err: err}
	}
	return err
}

func (a *app) removeModel(text string) error {
	name, err := models.ParseName(text)
	if err != nil {
		return err
	}
	stateDir, err := a.stateDir()
	if err != nil {
		return err
	}
	freed, err := models.Open(stateDir, discover.Host{}).Remove(name)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "Removed %s, which frees %s.\n", name, byteSize(freed))
	if store, in, err := a.openModels(); err == nil { // removing works while the settings are broken
		a.tellTier(store, in.settings.Detect)
	}
	return nil
}

func byteSize(bytes int64) string { return humanize.Bytes(uint64(bytes)) }
