// Package plan fixes the calls that a run may make, and their order.
package plan

import (
	"errors"

	"drawbar/internal/flow"
)

// A Plan is a list of steps. It does not change.
type Plan struct{ Steps []Step }

// A Step is one tool, called up to Times in a row.
type Step struct {
	Tool           string
	Times          int
	Optional       bool
	WithholdResult bool // the model never sees what the tool returns
	DropPrompt     bool // later turns do not hold the user's prompt
}

// A Position is how far a run has come. The zero value is the start.
type Position struct{ step, calls int }

// Advance returns the position after call, and the step that it counts as.
func (p *Plan) Advance(at Position, call flow.ToolCall) (Position, *Step, error) {
	return at, nil, errors.New("the plan is finished")
}

// Uses reports whether a step names the tool.
func (p *Plan) Uses(tool string) bool { return false }

// Withholds reports whether a step withholds the tool's results.
func (p *Plan) Withholds(tool string) bool { return false }
