package config

import (
	"fmt"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/plan"
	"drawbar/internal/tool"
)

// LoadPlan reads the file of --plan. An error names the line and the fix, as for the settings.
func LoadPlan(file string) (*plan.Plan, error) {
	text, err := readText(file)
	if err != nil {
		return nil, fmt.Errorf("read plan: %w", err)
	}
	p, err := parsePlan(text)
	return p, locate(file, err)
}

func parsePlan(text []byte) (*plan.Plan, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	p := new(plan.Plan)
	tables := []table{{key: "step", header: "[[step]]", fields: stepFields(new(plan.Step))}}
	addSteps := func(v *value) error {
		return eachEntry(v, func(item *value) error {
			step := plan.Step{Times: 1}
			if err := setFields(item, stepFields(&step), func() []table { return tables }); err != nil {
				return err
			}
			p.Steps = append(p.Steps, step)
			return require(item, "tool")
		})
	}
	if err := setFields(root, []field{{"step", addSteps}}, func() []table { return tables }); err != nil {
		return nil, err
	}
	if root.byKey["step"] == nil {
		return nil, &problem{line: 1, message: "the plan has no step", hint: "start each with [[step]]; step = [] allows no call at all"}
	}
	return p, nil
}

func stepFields(step *plan.Step) []field {
	addArgs := func(read reader[tool.Args]) func(*value) error {
		return func(v *value) error {
			args, err := read(v)
			step.Args = append(step.Args, args...)
			return err
		}
	}
	return []field{
		{"tool", into(&step.Tool, stepTool)},
		{"args", addArgs(fixedArgs)},
		{"allow_args", addArgs(allowedArgs)},
		{"times", into(&step.Times, times)},
		{"optional", into(&step.Optional, boolean)},
		{"withhold_result", into(&step.WithholdResult, boolean)},
		{"drop_prompt", into(&step.DropPrompt, boolean)},
	}
}

func stepTool(v *value) (string, error) {
	written, err := text(v, "the name of a tool, in quotes")
	if err != nil {
		return "", err
	}
	return toolName(v, written)
}

func times(v *value) (int, error) {
	n, err := strconv.ParseInt(v.text, 0, 32)
	if v.kind != unstable.Integer || err != nil || n < 1 {
		return 0, v.want("a whole number from 1")
	}
	return int(n), nil
}

func fixedArgs(v *value) (tool.Args, error) {
	return arguments(v, "", func(v *value, key string) (tool.Arg, error) {
		items := []*value{v}
		if v.kind == unstable.Array {
			items = v.items
		}
		values := make([]string, len(items))
		for i, item := range items {
			var err error
			if values[i], err = scalarText(item); err != nil {
				return tool.Arg{}, err
			}
		}
		return tool.Fixing(key, values...), nil
	})
}
