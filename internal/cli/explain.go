package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"drawbar/internal/detect"
	"drawbar/internal/explain"
	"drawbar/internal/gate"
	"drawbar/internal/trace"
)

func (a *app) explainCommand() *cobra.Command {
	var lines bool
	var headers []string
	var data string
	command := &cobra.Command{
		Use:   "explain [METHOD] URL",
		Short: "Say how a request would be classed and decided, without sending it",
		Example: "  drawbar explain DELETE https://api.github.com/repos/acme/shop\n" +
			"  drawbar explain https://api.github.com/graphql -d @query.json",
		Args: cobra.MaximumNArgs(2),
		RunE: func(c *cobra.Command, args []string) error {
			if lines == (len(args) > 0) {
				return errors.New("explain takes a URL, or --jsonl and requests on standard input")
			}
			workspace, dir, _ := a.workspace() // outside any project, no [workspace] table applies
			in, err := a.openInstall(workspace, dir)
			if err != nil {
				return err
			}
			options := in.gateOptions()
			options.Recorder, options.Detector = unrecorded{}, detect.New() // the other tiers start a worker, or send text
			if lines {
				return explain.JSONL(c.Context(), gate.New(options, in.gateSettings()), a.stdin, a.stdout)
			}
			r, err := a.requestToExplain(c.Context(), args, headers, data)
			if err != nil {
				return err
			}
			facts, decision, err := gate.New(options, in.gateSettings()).Explain(r)
			if err == nil {
				_, err = a.stdout.WriteString(explain.Text(in.rules, facts, decision))
			}
			return err
		},
	}
	command.Flags().StringArrayVarP(&headers, "header", "H", nil, "add the header `'NAME: VALUE'` (may be repeated)")
	command.Flags().StringVarP(&data, "data", "d", "", "the `BODY`; @FILE reads a file, and @- standard input")
	command.Flags().BoolVar(&lines, "jsonl", false, "read {id, method, url, headers, body or body_base64} lines, and write {id, service, class} lines")
	return command
}

func (a *app) requestToExplain(ctx context.Context, args, headers []string, data string) (r *http.Request, err error) {
	content := []byte(data)
	if data == "@-" {
		content, err = io.ReadAll(a.stdin)
	} else if path, ok := strings.CutPrefix(data, "@"); ok {
		content, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("read the body: %w", err)
	}
	header := http.Header{}
	for _, line := range headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, fmt.Errorf("the header %q is not written as 'NAME: VALUE'", line)
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	method := http.MethodGet
	if len(args) == 2 {
		method = args[0]
	} else if data != "" {
		method = http.MethodPost
	}
	return explain.Request(ctx, method, args[len(args)-1], header, content)
}

// unrecorded is the recorder of a gate that only explains.
type unrecorded struct{}

func (unrecorded) Record(uint64, trace.Payload) {}

func (unrecorded) RecordNow(uint64, trace.Payload) error { return errors.ErrUnsupported }
