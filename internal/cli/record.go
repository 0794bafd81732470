package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"drawbar/internal/trace"
)

// A recordQuery is the flags that `log` and `trace` share.
type recordQuery struct {
	trace.Filter
	run, since string
	views      map[trace.View]*bool
	asJSON     bool
}

func (q *recordQuery) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&q.asJSON, "json", false, "print one JSON event a line")
	flags.StringVar(&q.run, "run", "", "show only `RUN`, as the argument does")
	flags.StringVar(&q.Host, "host", "", "show only `HOST`: example.com, example.com:8443 or '*.example.com'")
	flags.StringVar(&q.since, "since", "", "show only from `WHEN`: 30m, 2h, 7d, 2026-03-14 or 2026-03-14T09:26")
	q.views = map[trace.View]*bool{
		trace.ViewFlagged: flags.Bool("flagged", false, "show flagged text, and what was decided about it"),
		trace.ViewBlocked: flags.Bool("blocked", false, "show what was refused or withheld"),
	}
}

// settle checks the flags and arguments, and fills in the filter but for its run.
func (q *recordQuery) settle(args []string) (err error) {
	if len(args) == 1 {
		if q.run != "" {
			return errors.New("the run is given twice\nhint: use the argument or --run")
		}
		q.run = args[0]
	}
	if strings.ContainsAny(q.Host, "/ ") || strings.Contains(strings.TrimPrefix(q.Host, "*."), "*") {
		return fmt.Errorf("--host %q is not a host\nhint: give example.com, example.com:8443 or '*.example.com'", q.Host)
	}
	for view, wanted := range q.views {
		if *wanted {
			q.Views |= view
		}
	}
	if q.since != "" {
		q.Since, err = parseSince(q.since, time.Now())
	}
	return err
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(n)), nil
		}
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return now, fmt.Errorf("--since %q is not a time\nhint: give 30m, 2h, 7d, 2026-03-14 or 2026-03-14T09:26", text)
}

func (a *app) logCommand() *cobra.Command {
	var follow bool
	q := &recordQuery{Filter: trace.Filter{Logged: true}}
	command := &cobra.Command{
		Use:     "log [RUN]",
		Short:   "Print the security log, of every run or of one",
		Example: "  drawbar log -f -n 20\n  drawbar log --tag prompt-injection --since 7d",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := q.settle(args); err != nil {
				return err
			}
			for i, tag := range q.Tags {
				q.Tags[i] = strings.Trim(tag, "[] ")
			}
			write := trace.WriteLog
			if q.asJSON {
				write = trace.WriteJSON
			}
			return a.readRecord(func(store *trace.Store) (err error) {
				if q.run != "" {
					if q.RunID, err = store.FindRun(c.Context(), q.run); err != nil {
						return err
					}
				}
				if !follow {
					return write(a.stdout, store.Events(c.Context(), q.Filter))
				}
				if q.Last == 0 && c.Flags().Changed("last") {
					if _, q.After, err = store.Bounds(c.Context()); err != nil {
						return err
					}
				}
				return a.followLog(c.Context(), store, q.Filter, write)
			})
		},
	}
	q.addFlags(command)
	command.Flags().IntVarP(&q.Last, "last", "n", 0, "print only the last `N` lines")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new lines until interrupted")
	command.Flags().StringSliceVar(&q.Tags, "tag", nil, "show only lines with `TAG`, such as guardrail or prompt-injection")
	return command
}

type eventWriter = func(io.Writer, iter.Seq2[trace.Event, error]) error

func (a *app) followLog(ctx context.Context, store *trace.Store, filter trace.Filter, write eventWriter) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	for event, err := range store.Follow(ctx, filter) {
		// One at a time, so that no line waits in a buffer.
		if err := write(a.stdout, func(yield func(trace.Event, error) bool) { yield(event, err) }); err != nil {
			return err
		}
	}
	return nil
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
