package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"time"

	"drawbar/internal/consent"
	"drawbar/internal/flow"
	"drawbar/internal/trace"
)

// An origin says which run something belongs to, in the person's terms.
type origin struct {
	Mode      string   `json:"mode,omitempty"`
	Command   []string `json:"command,omitempty"`
	Workspace string   `json:"workspace,omitempty"`
}

// originOf returns nothing if the record cannot be read, since a prompt must be answerable all the same.
func (c *Console) originOf(ctx context.Context, runID string) origin {
	run, err := c.Record.Run(ctx, runID)
	if err != nil {
		return origin{}
	}
	return originOf(run)
}

func originOf(run trace.Run) origin { return origin{run.Mode, run.Command, run.Workspace} }

type waiting struct {
	flow.Prompt
	Run origin `json:"run"`
}

// runPatience is how long a run that is suspended, as by Ctrl-Z, may delay the prompts of the others.
const runPatience = time.Second

// now is what every page polls for. Its problem names each run that did not answer.
func (c *Console) now(r *http.Request) (any, error) {
	soon, cancel := context.WithTimeout(r.Context(), runPatience)
	defer cancel()
	prompts, unanswered := consent.Waiting(soon, c.StateDir)
	if errors.Is(unanswered, context.DeadlineExceeded) {
		unanswered = fmt.Errorf("%w\nhint: it may be suspended; `fg` at its terminal resumes it", unanswered)
	}
	live, err := consent.Live(r.Context(), c.StateDir)
	all, origins := []waiting{}, map[string]origin{}
	for _, prompt := range prompts {
		if _, known := origins[prompt.RunID]; !known {
			origins[prompt.RunID] = c.originOf(r.Context(), prompt.RunID)
		}
		all = append(all, waiting{prompt, origins[prompt.RunID]})
	}
	return map[string]any{"time": time.Now(), "prompts": all, "live": list(live), "problem": problem(unanswered, err)}, nil
}

// A named is a prompt or a grant of one run.
type named struct {
	RunID string `json:"run_id"`
	ID    string `json:"id"`
}

type answerOrder struct {
	named
	Answer flow.Answer `json:"answer"`
}

func (c *Console) answer(ctx context.Context, order answerOrder) (any, error) {
	if err := c.mustBeLive(ctx, order.RunID); err != nil {
		return nil, err
	}
	err := consent.Send(ctx, c.StateDir, flow.Prompt{ID: order.ID, RunID: order.RunID}, order.Answer, consent.ViaConsole)
	if os.IsTimeout(err) { // the answer waits in the run's socket, so it has not been refused
		return nil, statusError{http.StatusGatewayTimeout, errors.New("the run may be suspended, and may take it when it resumes")}
	}
	return order, conflict(err)
}

func (c *Console) grants(r *http.Request) (any, error) {
	type standing struct {
		consent.Grant
		Run origin `json:"run"`
	}
	grants, err := consent.Grants(r.Context(), c.StateDir)
	all := []standing{}
	for _, grant := range grants {
		all = append(all, standing{grant, c.originOf(r.Context(), grant.RunID)})
	}
	return map[string]any{"grants": all, "problem": problem(err)}, nil
}

func (c *Console) revoke(ctx context.Context, order named) (any, error) {
	if err := c.mustBeLive(ctx, order.RunID); err != nil {
		return nil, err
	}
	grant := consent.Grant{RunID: order.RunID}
	grant.ID = order.ID
	return order, conflict(consent.Revoke(ctx, c.StateDir, grant))
}

// mustBeLive also keeps an id from naming any socket but a run's.
func (c *Console) mustBeLive(ctx context.Context, runID string) error {
	live, err := consent.Live(ctx, c.StateDir)
	if err == nil && !slices.Contains(live, runID) {
		return conflict(errors.New("the run has ended"))
	}
	return err
}
