package config

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"drawbar/internal/policy"
)

// A dial is a key with a few choices, which a program can turn and a floor can hold.
type dial struct {
	key     string
	choices []string // the laxest first
	get     func(*Settings) string
	set     func(*Settings, string) // nil for a mode, which the policy holds to its floor call by call
	fixed   bool                    // no choice is the stricter, so a floor admits its own alone
}

func dials() []dial {
	model := choice("detect.model", func(s *Settings) *Model { return &s.Detect.Model }, ModelOff, ModelBuiltin)
	bodies := toggle("record.bodies", func(s *Settings) *bool { return &s.Record.Bodies })
	private := toggle("export.private", func(s *Settings) *bool { return &s.Export.Private })
	model.fixed, bodies.fixed, private.fixed = true, true, true
	all := []dial{
		choice("detect.on_detection", func(s *Settings) *policy.OnDetection { return &s.Rules.OnDetection },
			policy.DetectLog, policy.DetectAsk, policy.DetectWithhold, policy.DetectBlock),
		toggle("detect.tool_results", func(s *Settings) *bool { return &s.ScanToolResults }),
		toggle("detect.rules_files", func(s *Settings) *bool { return &s.ScanRulesFiles }),
		model,
	}
	modes := texts(policy.ModeOff, policy.ModeAsk, policy.ModeBlockDestructive, policy.ModeReadOnly)
	for _, name := range slices.Concat([]string{"default"}, guardedServices, registryServices) {
		all = append(all, dial{key: "guardrails." + name, choices: modes, get: func(s *Settings) string {
			return string(cmp.Or(s.Rules.Modes[name], s.Rules.Default))
		}})
	}
	return append(all,
		choice("network.other_hosts", func(s *Settings) *policy.OtherHosts { return &s.Rules.OtherHosts }, policy.HostsAllow, policy.HostsAsk, policy.HostsBlock),
		choice("flow.rule_of_two", func(s *Settings) *policy.RuleOfTwo { return &s.Rules.RuleOfTwo }, policy.TwoOff, policy.TwoAsk, policy.TwoBlock),
		toggle("flow.defuse_output", func(s *Settings) *bool { return &s.Flow.DefuseOutput }),
		toggle("redact.enabled", func(s *Settings) *bool { return &s.Redact.Enabled }),
		toggle("supply_chain.advisories", func(s *Settings) *bool { return &s.SupplyChain.Advisories }),
		choice("supply_chain.ask_from", func(s *Settings) *string { return &s.SupplyChain.AskFrom }, "critical", "high", "medium", "low"),
		bodies, private,
	)
}

func dialOf(key string) (dial, bool) {
	for _, d := range dials() {
		if d.key == key {
			return d, true
		}
	}
	return dial{}, false
}

func choice[T ~string](key string, at func(*Settings) *T, laxestFirst ...T) dial {
	return dial{
		key: key, choices: texts(laxestFirst...),
		get: func(s *Settings) string { return string(*at(s)) },
		set: func(s *Settings, value string) { *at(s) = T(value) },
	}
}

func toggle(key string, at func(*Settings) *bool) dial {
	return dial{
		key: key, choices: []string{"false", "true"},
		get: func(s *Settings) string { return strconv.FormatBool(*at(s)) },
		set: func(s *Settings, value string) { *at(s) = value == "true" },
	}
}

func texts[T ~string](values ...T) (list []string) {
	for _, value := range values {
		list = append(list, string(value))
	}
	return list
}

func (d dial) isMode() bool { return d.set == nil }

func (d dial) literal(value string) string {
	if d.choices[0] == "false" {
		return value
	}
	return strconv.Quote(value)
}

// over returns what is in force where value meets a floor, which is "" if there is none.
func (d dial) over(value, floor string) string {
	switch {
	case d.isMode():
		return string(policy.Mode(value).AtLeast(policy.Mode(floor)))
	case floor != "" && (d.fixed || slices.Index(d.choices, floor) > slices.Index(d.choices, value)):
		return floor
	}
	return value
}

// admits reports whether value counts for something over a floor.
func (d dial) admits(value, floor string) bool {
	return value == floor || d.over(value, floor) != floor
}

// writtenFor returns the value in the file that decides d, or nil.
func (l *loader) writtenFor(d dial) *value {
	if d.isMode() {
		return cmp.Or(l.written[d.key], l.written["guardrails.default"])
	}
	return l.written[d.key]
}

// own returns what the tables of this very workspace say of d, or "".
func (l *loader) own(d dial) string {
	v, missing := l.root.find(append(l.scope(), strings.Split(d.key, ".")...))
	if len(missing) > 0 {
		return ""
	}
	if choice, distance := nearest(v.text, d.choices); distance == 0 {
		return choice
	}
	return v.text
}
