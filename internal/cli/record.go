package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"drawbar/internal/trace"
)

func (a *app) logCommand() *cobra.Command {
	var asJSON bool
	filter := trace.Filter{Logged: true}
	command := &cobra.Command{
		Use:   "log [RUN]",
		Short: "Print the security log, of every run or of one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return a.readRecord(func(store *trace.Store) (err error) {
				if len(args) == 1 {
					if filter.RunID, err = store.FindRun(c.Context(), args[0]); err != nil {
						return err
					}
				}
				if asJSON {
					return trace.WriteJSON(a.stdout, store.Events(c.Context(), filter))
				}
				return trace.WriteLog(a.stdout, store.Events(c.Context(), filter))
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON event a line")
	command.Flags().IntVarP(&filter.Last, "last", "n", 0, "print only the last `N` lines")
	return command
}

func (a *app) traceCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "trace [RUN]",
		Short: "Show what a run read, called and sent (the latest by default)",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			return a.readRecord(func(store *trace.Store) error {
				runID, err := store.FindRun(c.Context(), append(args, "")[0])
				if err != nil {
					return err
				}
				events := store.Events(c.Context(), trace.Filter{RunID: runID})
				if asJSON {
					return trace.WriteJSON(a.stdout, events)
				}
				return trace.WriteTrace(a.stdout, events)
			})
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print one JSON event a line")
	return command
}

func (a *app) readRecord(read func(*trace.Store) error) error {
	stateDir, err := a.stateDir()
	if err != nil {
		return err
	}
	store, err := trace.Open(stateDir)
	if err != nil {
		return err
	}
	return errors.Join(read(store), store.Close())
}
