package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"drawbar/internal/consent"
	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/terminal"
)

func (a *app) approvalsCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "approvals",
		Short: "List the questions that are waiting, in every run",
		Args:  cobra.NoArgs,
		RunE:  func(c *cobra.Command, _ []string) error { return a.listApprovals(c.Context(), asJSON) },
	}
	command.PersistentFlags().BoolVar(&asJSON, "json", false, "print JSON")

	var length string
	answerWith := func(verb, short string, answer func() (flow.Answer, error)) *cobra.Command {
		sub := &cobra.Command{
			Use: verb + " ID", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(c *cobra.Command, args []string) error {
				chosen, err := answer()
				if err != nil {
					return err
				}
				return a.answer(c.Context(), args[0], chosen, asJSON)
			},
		}
		command.AddCommand(sub)
		return sub
	}
	answerWith("allow", "Allow a waiting request", func() (flow.Answer, error) {
		switch answer := flow.Answer(length); answer {
		case flow.NoAnswer, flow.AllowOnce, flow.AllowQuarter, flow.AllowRun, flow.AllowAlways:
			return answer, nil
		}
		return flow.NoAnswer, fmt.Errorf("--for takes once, 15m, run or always, not %q", length)
	}).Flags().StringVar(&length, "for", "", "how long the yes stands: once, 15m, run, or for a host always (default: the shortest on offer)")
	answerWith("deny", "Refuse a waiting request", func() (flow.Answer, error) { return flow.Deny, nil })
	answerWith("withhold", "Send a waiting model request without its flagged text", func() (flow.Answer, error) { return flow.Withhold, nil })
	return command
}

func (a *app) listApprovals(ctx context.Context, asJSON bool) error {
	stateDir, err := a.stateDir()
	if err != nil {
		return err
	}
	prompts, err := consent.Waiting(ctx, stateDir)
	switch {
	case asJSON:
		return errors.Join(err, a.printJSON(prompts))
	case len(prompts) == 0 && err == nil:
		fmt.Fprintln(a.stdout, "Nothing is waiting.")
	}
	for _, prompt := range prompts {
		fmt.Fprintln(a.stdout, terminal.Describe(prompt)+howToAnswer(prompt))
	}
	return err
}

// answer takes flow.NoAnswer to mean the prompt's first choice, which is its shortest yes.
func (a *app) answer(ctx context.Context, id string, answer flow.Answer, asJSON bool) error {
	stateDir, err := a.stateDir()
	if err != nil {
		return err
	}
	prompts, err := consent.Waiting(ctx, stateDir)
	i := slices.IndexFunc(prompts, func(p flow.Prompt) bool { return p.ID == id })
	if i < 0 {
		return errors.Join(fmt.Errorf("answer %q: %w", id, consent.ErrNoPrompt), err)
	}
	if answer == flow.NoAnswer {
		answer = prompts[i].Choices[0].Answer
	}
	if err := consent.Send(ctx, stateDir, prompts[i], answer, consent.ViaApprovals); err != nil {
		return fmt.Errorf("%w\nhint: %s", err, howToAnswer(prompts[i]))
	}
	if asJSON {
		return a.printJSON(map[string]any{"id": id, "answer": answer})
	}
	for _, choice := range prompts[i].Choices {
		if choice.Answer == answer {
			fmt.Fprintln(a.stdout, id+": "+choice.Label)
		}
	}
	return nil
}

func howToAnswer(prompt flow.Prompt) string {
	var lengths, others []string
	for _, choice := range prompt.Choices {
		if choice.Answer == flow.Deny || choice.Answer == flow.Withhold {
			others = append(others, string(choice.Answer)+" "+prompt.ID)
		} else {
			lengths = append(lengths, string(choice.Answer))
		}
	}
	allow := "allow " + prompt.ID
	if len(lengths) > 1 {
		allow += " [--for " + strings.Join(lengths, "|") + "]"
	}
	return "answer with: drawbar approvals " + allow + ", or " + strings.Join(others, ", or ")
}

func (a *app) printJSON(value any) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, plain.JSON(encoded))
	}
	return err
}
