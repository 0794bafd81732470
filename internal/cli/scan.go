package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"drawbar/internal/config"
	"drawbar/internal/scan"
)

func (a *app) scanCommand() *cobra.Command {
	var options scan.Options
	var lines bool
	command := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Check files or a fresh clone for injected instructions",
		Long: "Check files or a fresh clone (by default the current folder) for injected instructions.\n\n" +
			"The exit status is 1 if anything is flagged, and otherwise 2 if anything could not be read.",
		RunE: func(c *cobra.Command, paths []string) error {
			if a.configFile != "" { // no setting changes a scan, but a wrong name should not pass unnoticed
				if _, err := config.Load(config.Source{File: a.configFile, Required: true, Home: a.getenv("HOME")}); err != nil {
					return err
				}
			}
			if lines {
				if len(paths) > 0 {
					return errors.New("scan --jsonl reads standard input, and takes no path")
				}
				return scan.JSONL(c.Context(), detector(), a.stdin, a.stdout)
			}
			if len(paths) == 0 {
				paths = []string{"."}
			}
			summary, err := scan.Paths(c.Context(), detector(), paths, a.stdout, options)
			if err != nil {
				return err
			}
			fmt.Fprintln(a.stderr, summary)
			switch {
			case summary.Flagged > 0:
				return &exit{status: exitFinding}
			case summary.Unread > 0:
				return &exit{status: exitError}
			}
			return nil
		},
	}
	command.Flags().BoolVar(&options.JSON, "json", false, "print one JSON object for each file that is reported")
	command.Flags().BoolVar(&lines, "jsonl", false, "read {id, surface, text} lines, and write {id, score, flagged} lines")
	command.MarkFlagsMutuallyExclusive("json", "jsonl")
	return command
}
