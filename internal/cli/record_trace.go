package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"drawbar/internal/plain"
	"drawbar/internal/trace"
)

func (a *app) traceCommand() *cobra.Command {
	var all bool
	q := new(recordQuery)
	command := &cobra.Command{
		Use:     "trace [RUN]",
		Short:   "Show what a run read, called and sent (the latest by default)",
		Example: "  drawbar trace --sent\n  drawbar trace --all --host paste.example",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := q.settle(args); err != nil {
				return err
			}
			if all && q.run != "" {
				return errors.New("--all is for every run\nhint: leave out --all or the run")
			}
			return a.readRecord(func(store *trace.Store) error { return a.showTrace(c.Context(), store, q, all) })
		},
	}
	q.addFlags(command)
	flags := command.Flags()
	q.views[trace.ViewRead] = flags.Bool("read", false, "show what went to the model, and the packages fetched")
	q.views[trace.ViewCalled] = flags.Bool("called", false, "show tool calls and requests, with the decisions on them")
	q.views[trace.ViewSent] = flags.Bool("sent", false, "show what left the machine, and who allowed it")
	flags.Uint64Var(&q.Request, "request", 0, "show only request number `N`")
	flags.BoolVar(&q.Bodies, "bodies", false, "show bodies too, if record.bodies was set")
	flags.BoolVar(&all, "all", false, "search every run")
	command.AddCommand(a.runsCommand(), a.verifyCommand())
	return command
}

func (a *app) showTrace(ctx context.Context, store *trace.Store, q *recordQuery, all bool) (err error) {
	if !all {
		if q.RunID, err = store.FindRun(ctx, q.run); err != nil {
			return err
		}
		run, err := store.Run(ctx, q.RunID)
		if err != nil {
			return err
		}
		fmt.Fprint(a.stderr, run.TrimNote())
	}
	write := trace.WriteTrace
	if q.asJSON {
		write = trace.WriteJSON
	} else if all || q.Views != 0 || q.Host != "" || q.since != "" || q.Request != 0 {
		write = trace.WriteExcerpt
	}
	if err := write(a.stdout, store.Events(ctx, q.Filter)); err != nil || !q.Bodies {
		return err
	}
	bodies, err := store.Count(ctx, trace.Filter{RunID: q.RunID, Kinds: []trace.Kind{trace.KindBody}, Last: 1})
	if err == nil && bodies == 0 {
		a.say("hint: ", "no body is recorded; to keep those of later runs, set record.bodies to true")
	}
	return err
}

func (a *app) runsCommand() *cobra.Command {
	var asJSON bool
	var page trace.Page
	command := &cobra.Command{
		Use:   "runs",
		Short: "List the recorded runs, newest first",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return a.readRecord(func(store *trace.Store) error {
				runs, err := store.Runs(c.Context(), page)
				switch {
				case err != nil:
				case asJSON:
					err = printJSONLines(a, runs...)
				case len(runs) == 0:
					_, err = fmt.Fprintln(a.stdout, "No run is recorded.")
				default:
					err = trace.WriteRuns(a.stdout, runs)
				}
				return err
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON run a line")
	command.Flags().IntVarP(&page.Limit, "last", "n", 0, "print only the latest `N` runs")
	return command
}

func (a *app) verifyCommand() *cobra.Command {
	var asJSON bool
	var head string
	command := &cobra.Command{
		Use:   "verify",
		Short: "Check that no event was edited, removed or added; exit 1 if one was",
		Args:  cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			var kept trace.Link
			if c.Flags().Changed("head") {
				if kept, err = trace.ParseLink(head); err != nil {
					return err
				}
			}
			var report trace.Report
			err = a.readRecord(func(store *trace.Store) (err error) {
				report, err = store.Verify(c.Context(), kept)
				return err
			})
			if trace.Damaged(err) {
				report.Break = &trace.Break{Message: plain.Lines(err.Error())[0]}
			} else if err != nil {
				return err
			}
			if asJSON {
				err = printJSONLines(a, report)
			} else {
				_, err = fmt.Fprint(a.stdout, report)
			}
			if err == nil && report.Break != nil {
				return &exit{status: exitFinding}
			}
			return err
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	command.Flags().StringVar(&head, "head", "", "check too that the record still holds this `ID:HASH`, which an earlier check printed")
	return command
}

func printJSONLines[T any](a *app, values ...T) error {
	for _, value := range values {
		line, err := json.Marshal(value)
		if err == nil {
			_, err = fmt.Fprintln(a.stdout, plain.JSON(line))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
