package config

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/flow"
)

func (l *loader) credentialFields(c *Credential) []field {
	return []field{
		{"env", into(&c.Env, variable)},
		{"file", into(&c.File, l.path)},
		{"command", into(&c.Command, l.command)},
		{"decoy_env", into(&c.Env, variable)},
		{"name", into(&c.Name, credentialName)},
		{"hosts", into(&c.Hosts, someHosts)},
	}
}

func (l *loader) setCredentials(v *value) error {
	nameOf, envOf := func(c Credential) string { return c.Name }, func(c Credential) string { return c.Env }
	named := map[string]int{}
	credentials, err := entries(l, v, l.credentialFields, envOf, func(item *value, c *Credential) error {
		if err := checkSource(item); err != nil {
			return err
		}
		c.Name = cmp.Or(c.Name, c.Env)
		if line, ok := named[c.Name]; ok {
			return item.problem("%s already has an entry, at line %d", c.Name, line)
		}
		named[c.Name] = item.line
		return require(item, "hosts")
	})
	outer := overlay(credentials, l.settings.Credentials, envOf)[len(credentials):]
	l.settings.Credentials = overlay(credentials, slices.Clone(outer), nameOf)
	return err
}

func checkSource(item *value) error {
	sources := slices.DeleteFunc([]string{"env", "file", "command"}, func(key string) bool { return item.byKey[key] == nil })
	switch hasDecoy := item.byKey["decoy_env"] != nil; {
	case len(sources) == 0:
		return item.problem(`the secret has no source: set "env", "file" or "command"`)
	case len(sources) > 1:
		return item.problem("%q and %q are both set, and a secret has one source", sources[0], sources[1]).
			withHint(`beside "file" or "command", the variable that holds the decoy is "decoy_env"`)
	case sources[0] == "env" && hasDecoy:
		return item.byKey["decoy_env"].problem(`goes with "file" or "command"`).withHint(`with "env", that variable holds the decoy`)
	case sources[0] != "env" && !hasDecoy:
		return item.problem(`the key "decoy_env" is missing`).withHint("it names the variable in which the agent finds the decoy")
	}
	return nil
}

func someHosts(v *value) (flow.Hosts, error) {
	list, err := hosts(v)
	if err == nil && len(list) == 0 {
		return nil, v.problem("names no host that may receive the credential")
	}
	return list, err
}

func (l *loader) command(v *value) (words []string, err error) {
	const example = `no shell runs it, so write each word apart, as in ["pass", "show", "acme"]`
	if v.kind != unstable.Array {
		return nil, v.want("a list of words").withHint(example)
	}
	for _, item := range v.items {
		word, err := anyText(item)
		if err != nil {
			return nil, err
		}
		words = append(words, word)
	}
	if len(words) == 0 || words[0] == "" || strings.Contains(words[0], " ") && strings.IndexAny(words[0], "/~.") != 0 {
		return nil, v.problem("the first word must name a program").withHint(example)
	}
	// It runs on the host, so a relative path must not lead into the project, which the agent can write.
	if strings.Contains(words[0], "/") {
		words[0], err = l.path(v.items[0])
	}
	return words, err
}

func credentialName(v *value) (string, error) {
	name, err := text(v, "a name in quotes")
	if name = strings.TrimSpace(name); err == nil && (name == "" || strings.ContainsFunc(name, unicode.IsControl)) {
		return "", v.problem("a name is one line of text, and not empty")
	}
	return name, err
}

// credentialNames returns an empty list as such, since nil is a list that was not set.
func credentialNames(v *value) ([]string, error) {
	names, err := listOf(credentialName)(v)
	return append([]string{}, names...), err
}
