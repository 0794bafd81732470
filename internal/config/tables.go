package config

import (
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/policy"
	"drawbar/internal/tool"
)

var (
	guardedServices = []string{
		"kubernetes", "github", "git", "gitlab", "bitbucket", "aws", "digitalocean",
		"docker", "mongodb", "clickhouse", "elasticsearch",
	}
	registryServices = []string{"npm", "pypi", "go", "cargo"}

	mode    = oneOf(policy.ModeOff, policy.ModeAsk, policy.ModeBlockDestructive, policy.ModeReadOnly)
	service = oneOf(slices.Concat(guardedServices, registryServices)...)
)

// A field is a key, and what to do with its value.
type field struct {
	key string
	set func(*value) error
}

// A table is a key at the top of the file, or of a workspace.
type table struct {
	key, header string
	fields      []field
	set         func(*value) error // if nil, the value is one table of fields
}

// tables lists every setting.
func (l *loader) tables() []table {
	s := l.settings
	quarantine := append(l.quarantine().fields(), field{"timeout", into(&s.Quarantine.Timeout, budget)})
	credentials := []field{
		{"only", into(&s.CredentialsOnly, credentialNames)},
		{"except", into(&s.CredentialsExcept, credentialNames)},
	}
	return []table{
		{key: "detect", header: "[detect]", fields: append([]field{
			{"on_detection", into(&s.Rules.OnDetection, oneOf(policy.DetectLog, policy.DetectAsk, policy.DetectWithhold, policy.DetectBlock))},
			{"tool_results", into(&s.ScanToolResults, boolean)},
			{"rules_files", into(&s.ScanRulesFiles, boolean)},
		}, l.detectFields()...)},
		{key: "guardrails", header: "[guardrails]", fields: guardrailFields(&s.Rules)},
		{key: "endpoint", header: "[[endpoint]]", fields: endpointFields(new(policy.Endpoint)), set: l.setEndpoints},
		{key: "network", header: "[network]", fields: []field{
			{"allow", into(&s.Rules.Allow, hosts)},
			{"other_hosts", into(&s.Rules.OtherHosts, oneOf(policy.HostsAsk, policy.HostsBlock, policy.HostsAllow))},
			{"extra_ca", into(&l.caFiles, listOf(l.caFile))},
			{"connect_to", l.setRoutes},
			{"proxy", into(&s.Proxy, proxyURL)},
			{"no_proxy", into(&s.NoProxy, noProxy)},
		}},
		{key: "consent", header: "[consent]", fields: []field{
			{"timeout", into(&s.ConsentTimeout, timeout)},
		}},
		{key: "credential", header: "[[credential]]", fields: l.credentialFields(new(Credential)), set: l.setCredentials},
		{key: "credentials", header: "[credentials]", fields: credentials, set: func(v *value) error {
			if v.kind == unstable.Array {
				return v.want("a table").withHint("an entry starts with [[credential]], without the s")
			}
			return l.setFields(v, credentials)
		}},
		{key: "sandbox", header: "[sandbox]", fields: []field{
			{"env", into(&s.Sandbox.Env, listOf(variable))},
			{"read_only", into(&s.Sandbox.ReadOnly, listOf(l.path))},
			{"writable", into(&s.Sandbox.Writable, listOf(l.path))},
			{"publish", into(&s.Sandbox.Publish, listOf(port))},
			{"host_ports", into(&s.Sandbox.HostPorts, listOf(port))},
		}},
		{key: "flow", header: "[flow]", fields: []field{
			{"rule_of_two", into(&s.Rules.RuleOfTwo, oneOf(policy.TwoAsk, policy.TwoBlock, policy.TwoOff))},
			{"defuse_output", into(&s.Flow.DefuseOutput, boolean)},
			{"private_paths", into(&s.Rules.Tools.Private, l.pathPatterns)},
			{"untrusted_paths", into(&s.Rules.Tools.Untrusted, l.pathPatterns)},
		}},
		{key: "tools", header: "[tools.NAME]", fields: l.toolFields(new(tool.Entry)), set: l.setTools},
		{key: "redact", header: "[redact]", fields: []field{
			{"enabled", into(&s.Redact.Enabled, boolean)},
			{"patterns", into(&s.Redact.Patterns, listOf(expression))},
		}},
		{key: "quarantine", header: "[quarantine]", fields: quarantine, set: l.setChat(l.quarantine(), quarantine)},
		{key: "supply_chain", header: "[supply_chain]", fields: l.supplyFields()},
		{key: "record", header: "[record]", fields: l.recordFields()},
		{key: "export", header: "[export]", fields: l.exportFields()},
	}
}

func (l *loader) topFields() []field {
	var fields []field
	for _, t := range l.tables() {
		if t.set == nil {
			t.set = func(v *value) error { return l.setFields(v, t.fields) }
		}
		fields = append(fields, field{t.key, func(v *value) error {
			for key, item := range v.byKey {
				l.written[t.key+"."+key] = item
			}
			return t.set(v)
		}})
	}
	return fields
}

func (l *loader) setFields(v *value, fields []field) error { return setFields(v, fields, l.tables) }

// setFields applies each key of v. An unknown one may belong in another of the file's tables.
func setFields(v *value, fields []field, tables func() []table) error {
	if err := wantTable(v); err != nil {
		return err
	}
	for _, item := range v.items {
		i := slices.IndexFunc(fields, func(f field) bool { return f.key == item.key })
		if i < 0 {
			return unknownKey(item, fields, tables())
		}
		if err := fields[i].set(item); err != nil {
			return err
		}
	}
	return nil
}

func wantTable(v *value) error {
	if v.kind != unstable.Table {
		return v.want("a table").withHint("its keys go on the lines below [%s], which has single brackets", v.name())
	}
	return nil
}

func guardrailFields(rules *policy.Rules) []field {
	fields := []field{{"default", into(&rules.Default, mode)}}
	for _, name := range slices.Concat(guardedServices, registryServices) {
		fields = append(fields, field{name, func(v *value) (err error) {
			rules.Modes[name], err = mode(v)
			return err
		}})
	}
	return fields
}

// eachKey visits a table whose keys the user chooses.
func eachKey(v *value, visit func(*value) error) error {
	if err := wantTable(v); err != nil {
		return err
	}
	for _, item := range v.items {
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}
