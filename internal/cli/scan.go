package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"drawbar/internal/flow"
	"drawbar/internal/scan"
	"drawbar/internal/trust"
)

func (a *app) scanCommand() *cobra.Command {
	options := scan.Options{Version: version()}
	var lines, add, remove bool
	command := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Check files or a fresh clone for injected instructions",
		Long: "Check files or a fresh clone (by default the current folder) for injected instructions.\n\n" +
			"The exit status is 1 if anything is flagged, and otherwise 2 if anything could not be read.\n\n" +
			"With --trust or --untrust, a PATH may also be a finding's digest from `drawbar trace --json`.",
		RunE: func(c *cobra.Command, paths []string) error {
			if add || remove {
				return a.changeTrust(paths, add)
			}
			if lines && len(paths) > 0 {
				return errors.New("scan --jsonl reads standard input, and takes no path")
			}
			d, err := a.scanner(c.Context())
			if err != nil {
				return err
			}
			defer d.Close()
			if lines {
				return scan.JSONL(c.Context(), d, a.stdin, a.stdout)
			}
			return a.scanPaths(c.Context(), d, paths, options)
		},
	}
	command.Flags().BoolVar(&options.JSON, "json", false, "print one JSON object for each file that is reported")
	command.Flags().BoolVar(&options.SARIF, "sarif", false, "print a SARIF 2.1.0 log")
	command.Flags().BoolVar(&lines, "jsonl", false, "read {id, surface, text} lines, and write {id, score, flagged} lines")
	command.Flags().BoolVar(&add, "trust", false, "stop flagging the present text of each PATH, in scans and in runs")
	command.Flags().BoolVar(&remove, "untrust", false, "undo --trust")
	command.MarkFlagsMutuallyExclusive("json", "sarif", "jsonl", "trust", "untrust")
	return command
}

func (a *app) scanPaths(ctx context.Context, d flow.Detector, paths []string, options scan.Options) error {
	if stateDir, err := a.stateDir(); err == nil { // with no HOME, as in some CI jobs, nothing is trusted
		if options.Trusted, err = trust.Open(stateDir); err != nil {
			return err
		}
	}
	if fd := int(a.stderr.Fd()); term.IsTerminal(fd) && a.getenv("TERM") != "dumb" {
		options.Progress = a.stderr
		options.Width, _, _ = term.GetSize(fd)
	}
	summary, err := scan.Paths(ctx, d, paths, a.stdout, options)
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
}

func (a *app) changeTrust(targets []string, add bool) error {
	if len(targets) == 0 {
		return errors.New("scan --trust and --untrust need a file, a folder or a digest")
	}
	stateDir, err := a.stateDir()
	if err != nil {
		return err
	}
	list, err := trust.Open(stateDir)
	if err != nil {
		return err
	}
	if add {
		return scan.Trust(list, targets, a.stdout)
	}
	return scan.Untrust(list, targets, a.stdout)
}
