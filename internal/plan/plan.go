// Package plan fixes the calls that a run may make, and their order. The package does no
// I/O: config.LoadPlan reads a plan's file.
package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

// A Plan is a list of steps. It does not change.
type Plan struct{ Steps []Step }

// A Step is one tool, called up to Times in a row.
type Step struct {
	Tool           string // see [tool.Names]
	Args           tool.Args
	Times          int // 0 counts as 1
	Optional       bool
	WithholdResult bool // the model never sees what the tool returns
	DropPrompt     bool // later turns do not hold the user's prompt
}

// A Position is how far a run has come. The zero value is the start.
type Position struct{ step, calls int }

// Advance returns the position after call, and the step that it counts as: the earliest that
// it fits. If it fits none, the position stays, and the error is for the agent.
func (p *Plan) Advance(at Position, call flow.ToolCall) (Position, *Step, error) {
	var expected []string
	var mismatch error
	for i, calls := at.step, at.calls; i < len(p.Steps); i, calls = i+1, 0 {
		step := &p.Steps[i]
		if calls < max(step.Times, 1) {
			if tool.Names(step.Tool, call.Name) {
				err := step.Args.Check(call)
				if err == nil {
					return Position{i, calls + 1}, step, nil
				}
				mismatch = fmt.Errorf("the call does not fit step %d of the plan: %w", i+1, err)
			}
			if !slices.Contains(expected, step.Tool) {
				expected = append(expected, step.Tool)
			}
		}
		if calls == 0 && !step.Optional {
			break
		}
	}
	switch {
	case mismatch != nil:
		return at, nil, mismatch
	case expected == nil:
		return at, nil, errors.New("the plan is finished")
	}
	return at, nil, fmt.Errorf("the plan's next call is to %s", strings.Join(expected, " or "))
}

// Uses reports whether a step names the tool.
func (p *Plan) Uses(name string) bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return tool.Names(s.Tool, name) })
}

// Withholds reports whether a step withholds the tool's results.
func (p *Plan) Withholds(name string) bool {
	return slices.ContainsFunc(p.Steps, func(s Step) bool { return s.WithholdResult && tool.Names(s.Tool, name) })
}
