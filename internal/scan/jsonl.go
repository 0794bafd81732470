package scan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"drawbar/internal/flow"
	"drawbar/internal/jsonl"
)

// JSONL answers {id, surface, text} lines with {id, score, flagged} lines, as [jsonl.Answer] does.
func JSONL(ctx context.Context, d flow.Detector, in io.Reader, out io.Writer) error {
	return jsonl.Answer(ctx, in, out, func(fields jsonl.Fields) (any, error) {
		verdict, err := judge(d, fields)
		return struct {
			Score   float64 `json:"score"`
			Flagged bool    `json:"flagged"`
		}{verdict.Score, verdict.Flagged()}, err
	})
}

func judge(d flow.Detector, fields jsonl.Fields) (flow.Verdict, error) {
	var text *string
	if json.Unmarshal(fields["text"], &text) != nil || text == nil {
		return flow.Verdict{}, errors.New(`"text" is missing or not a string`)
	}
	surface := flow.ToolResult
	if raw, given := fields["surface"]; given && json.Unmarshal(raw, &surface) != nil {
		return flow.Verdict{}, errors.New(`"surface" is not a string`)
	}
	if surface != flow.ToolResult && surface != flow.Rules && surface != flow.ToolDescription {
		return flow.Verdict{}, fmt.Errorf("unknown surface %.40q: want %s, %s or %s", surface, flow.ToolResult, flow.Rules, flow.ToolDescription)
	}
	return d.Scan(surface, *text)
}
