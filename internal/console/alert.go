package console

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"drawbar/internal/consent"
	"drawbar/internal/flow"
)

const alertEvery = time.Second

// alert keeps one desktop notification up for each run that waits, whether or not a page is open.
// So an agent that asks a hundred things at once does not fill the desktop.
func (c *Console) alert(ctx context.Context, ticks <-chan time.Time) {
	type shown struct {
		promptID string
		withdraw context.CancelFunc
	}
	var showing sync.WaitGroup
	defer showing.Wait()
	byRun := map[string]shown{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		prompts, _ := consent.Waiting(ctx, c.StateDir) // the page tells of a run that does not answer
		for runID, s := range byRun {
			if !slices.ContainsFunc(prompts, func(p flow.Prompt) bool { return p.ID == s.promptID }) {
				s.withdraw()
				delete(byRun, runID)
			}
		}
		for _, prompt := range prompts {
			if _, told := byRun[prompt.RunID]; !told {
				until, withdraw := context.WithCancel(ctx)
				byRun[prompt.RunID] = shown{prompt.ID, withdraw}
				body := alertText(prompt, c.originOf(ctx, prompt.RunID))
				showing.Go(func() { c.Notify(until, "Drawbar is holding a request", body) })
			}
		}
	}
}

// alertText quotes nothing of the prompt. An attacker's words would speak in Drawbar's name,
// with nothing to set them apart, and on a locked screen too.
func alertText(prompt flow.Prompt, run origin) string {
	who := "An agent"
	if len(run.Command) > 0 {
		who = filepath.Base(run.Command[0])
	}
	if run.Workspace != "" {
		who += " in " + filepath.Base(run.Workspace)
	}
	return fmt.Sprintf("%s waits for your answer. With none, it is refused at %s.", who, prompt.Deadline.Local().Format(time.TimeOnly))
}
