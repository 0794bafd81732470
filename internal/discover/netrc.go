package discover

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/lazy"
	"drawbar/internal/vault"
)

// A machine is an entry of .netrc.
type machine struct{ name, login, password string }

func netrcCredential(name string) string { return "netrc " + name }

// findNetrc finds the log-ins that curl, git, Go and Python share. It follows the forges.
func (f *Found) findNetrc(h Host) {
	path := cmp.Or(h.Getenv("NETRC"), h.Dir("", ".netrc"))
	if path == os.DevNull {
		return
	}
	var machines []machine
	f.load(h, path, func(data []byte, _ any) error {
		machines = parseNetrc(string(data))
		return nil
	}, nil)
	for _, m := range machines {
		// The default entry has no name: its password would go to any host.
		pattern, err := flow.ParseHostPattern(m.name)
		if err != nil || pattern.Wildcard || m.password == "" || f.exportedFor(pattern) {
			continue
		}
		c := vault.Credential{
			Name: netrcCredential(m.name), Secret: vault.NewPassword(m.login, m.password), Hosts: flow.Hosts{pattern}, AuthorizationOnly: true,
			Login: "put a new password for " + m.name + " in " + path + ", and start Drawbar again",
		}
		if pattern.Loopback() {
			c.UnsafePlainHosts = c.Hosts
		}
		if !f.add(c, path) {
			continue
		}
		f.machines = append(f.machines, m.name)
		for i, forge := range f.forges {
			if pattern.Matches(forge.target) && forge.netrc == "" {
				f.forges[i].netrc = c.Name
			}
		}
	}
}

// exportedFor reports whether a forge's variable goes to the host. People export a narrow token so that no stored one is used.
func (f *Found) exportedFor(host flow.HostPattern) bool {
	same := func(own flow.HostPattern) bool { return own.Host == host.Host }
	return slices.ContainsFunc(f.forges, func(forge forge) bool {
		return forge.variable != "" && (host.Matches(forge.target) || slices.ContainsFunc(f.named(forge.variable).Hosts, same))
	})
}

var (
	netrcWord    = lazy.Regexp(`"(?:[^"\\]|\\.)*"|\S+`)
	netrcEscapes = strings.NewReplacer(`\"`, `"`, `\\`, `\`)
)

// parseNetrc reads the format of https://everything.curl.dev/usingcurl/netrc.html.
func parseNetrc(text string) (machines []machine) {
	var value *string // that the next word is
	inMacro := false
	for line := range strings.Lines(text) {
		if inMacro = inMacro && strings.TrimSpace(line) != ""; inMacro {
			continue
		}
		for _, word := range netrcWord().FindAllString(line, -1) {
			if value != nil {
				if len(word) > 1 && word[0] == '"' && word[len(word)-1] == '"' {
					word = netrcEscapes.Replace(word[1 : len(word)-1])
				}
				*value, value = word, nil
				continue
			}
			keyword := strings.ToLower(word)
			if inMacro = keyword == "macdef"; inMacro || word[0] == '#' {
				break
			}
			if keyword == "machine" || keyword == "default" || len(machines) == 0 {
				machines = append(machines, machine{})
			}
			last := &machines[len(machines)-1]
			value = map[string]*string{"machine": &last.name, "login": &last.login, "password": &last.password, "account": new(string)}[keyword]
		}
	}
	return machines
}

// netrc returns a .netrc of decoys, or nil.
func (f *Found) netrc(v *vault.Vault) (text []byte) {
	for _, name := range f.machines {
		if decoy := v.Decoy(netrcCredential(name)); decoy != "" {
			text = fmt.Appendf(text, "machine %s\n  login %s\n  password %s\n", name, anyUser, decoy)
		}
	}
	return text
}
