package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"drawbar/internal/config"
	"drawbar/internal/consent"
	"drawbar/internal/flow"
	"drawbar/internal/gate"
	"drawbar/internal/plain"
	"drawbar/internal/quarantine"
	"drawbar/internal/redact"
	"drawbar/internal/trace"
)

func planFlag(command *cobra.Command, file *string) {
	command.Flags().StringVar(file, "plan", "", "allow only the tool calls in `FILE`, in its order")
}

// followPlan fixes the run's calls to those of a file, if one is named.
func (in *install) followPlan(file string) (err error) {
	if file != "" {
		in.rules.Plan, err = config.LoadPlan(file)
	}
	return err
}

func (in *install) newRedactor() *redact.Redactor {
	redactor := redact.New(in.vault.Key("redaction"), in.settings.Redact.Patterns, in.vault.IsDecoy, in.vault.SpelledIn)
	redactor.Dir = in.source.Dir
	return redactor
}

func (in *install) quarantine() (q gate.Quarantine) {
	settings := in.settings.Quarantine
	if settings.URL == "" {
		return q
	}
	endpoint, _ := url.Parse(settings.URL) // the settings have checked it
	q.Host, q.Extract = endpoint.Host, quarantine.New(quarantine.Options{
		URL: settings.URL, Model: settings.Model, Key: in.host.Getenv(settings.KeyEnv), Client: in.ownClient(), Timeout: settings.Timeout,
	}).Extract
	return q
}

// recording puts each prompt on the record as it is shown.
func (r *recorder) recording(screen consent.Screen) consent.Screen {
	return func(ctx context.Context, prompt flow.Prompt) flow.Answer {
		for _, q := range prompt.Questions {
			r.Record(0, trace.ApprovalRequired{Prompt: prompt.ID, Title: q.Title, Operation: q.Operation, Tool: q.Tool, Arguments: q.Arguments})
		}
		return screen(ctx, prompt)
	}
}

// announceToPrograms writes a line of JSON for each tool call that waits for a person.
func (a *app) announceToPrograms(prompt flow.Prompt) {
	for _, q := range prompt.Questions {
		if q.Tool == "" {
			continue
		}
		var arguments any = q.Arguments
		if json.Valid([]byte(q.Arguments)) {
			arguments = json.RawMessage(q.Arguments)
		}
		line, _ := json.Marshal(map[string]any{ // each value encodes
			"kind": trace.KindApprovalRequired, "run_id": prompt.RunID, "prompt_id": prompt.ID,
			"tool": q.Tool, "arguments": arguments, "deadline": prompt.Deadline.UTC(),
		})
		fmt.Fprintln(a.stderr, plain.JSON(line))
	}
}
