package cli

import (
	"errors"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"drawbar/internal/consent"
	"drawbar/internal/plain"
)

func (a *app) grantsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "grants",
		Short: "List the standing grants of every run",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			stateDir, err := a.stateDir()
			if err != nil {
				return err
			}
			grants, err := consent.Grants(c.Context(), stateDir)
			if asJSON {
				return errors.Join(err, a.printJSON(grants))
			}
			if len(grants) == 0 && err == nil {
				fmt.Fprintln(a.stdout, "There are no grants.")
				return nil
			}
			return errors.Join(err, a.printGrants(grants))
		},
	}
	command.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")
	command.AddCommand(&cobra.Command{
		Use: "revoke ID", Short: "End a grant now", Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			stateDir, err := a.stateDir()
			if err != nil {
				return err
			}
			grants, err := consent.Grants(c.Context(), stateDir)
			i := slices.IndexFunc(grants, func(g consent.Grant) bool { return g.ID == args[0] })
			if i < 0 {
				return errors.Join(fmt.Errorf("revoke %q: %w", args[0], consent.ErrNoGrant), err)
			}
			if err := consent.Revoke(c.Context(), stateDir, grants[i]); err != nil {
				return err
			}
			if asJSON {
				return a.printJSON(grants[i])
			}
			_, err = fmt.Fprintln(a.stdout, "Revoked: "+plain.Line(grants[i].Covers))
			return err
		},
	})
	return command
}

func (a *app) printGrants(grants []consent.Grant) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tRUN\tLASTS\tCOVERS")
	for _, grant := range grants {
		lasts := "the run"
		if grant.Suspended {
			lasts = "suspended"
		} else if !grant.Until.IsZero() {
			lasts = time.Until(grant.Until).Round(time.Second).String()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", grant.ID, grant.RunID, lasts, plain.Line(grant.Covers))
	}
	return table.Flush()
}
