package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"drawbar/internal/classifier"
	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/models"
	"drawbar/internal/plain"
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
