package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/discover/host"
	"drawbar/internal/flow"
	"drawbar/internal/vault"
)

// Extra is a [[credential]] entry of the settings.
type Extra struct {
	Name    string
	Env     string // holds the decoy; and on the host the secret, unless File or Command is set
	Hosts   flow.Hosts
	File    string
	Command []string
}

// furtherHosts marks a well-known credential's second entry, which has looser rules.
const furtherHosts = " ([[credential]])"

// ListedName returns what the settings call the credential of the given name.
func ListedName(name string) string { return strings.TrimSuffix(name, furtherHosts) }

// merged makes one entry of those for one variable.
func merged(extra []Extra) (entries []Extra) {
	for _, entry := range extra {
		i := slices.IndexFunc(entries, func(e Extra) bool { return e.Env == entry.Env })
		if i < 0 {
			entries = append(entries, entry)
			continue
		}
		hosts := slices.Concat(entries[i].Hosts, entry.Hosts)
		if !entries[i].hasOwnSource() && entry.hasOwnSource() {
			entries[i] = entry
		}
		entries[i].Hosts = hosts
	}
	return entries
}

func (e Extra) hasOwnSource() bool { return e.File != "" || len(e.Command) > 0 }

func (e Extra) credential() vault.Credential {
	return vault.Credential{Name: e.Name, Env: []string{e.Env}, Hosts: e.Hosts, Custom: true}
}

// addSourced adds an entry with a file or a command. It takes the place of the host's variable.
func (f *Found) addSourced(h Host, entry Extra) {
	c, source := entry.credential(), entry.File
	var err error
	if entry.File != "" {
		c.Login = "put the secret in " + entry.File
		c.Secret, _, err = keptIn(h, entry.File)(context.Background())
	} else {
		source = "`" + entry.Command[0] + "`" + onFirstUse
		c.Login = "run the command of its [[credential]] entry on the host, and log in as that asks"
		c.Fetch, err = printedBy(h, host.Helper{Command: entry.Command}), h.CheckCommand(entry.Command...)
	}
	if err != nil {
		f.addBroken(c, source, err)
		return
	}
	f.add(c, source)
}

// addFromVariable adds an entry that names a variable of the host.
func (f *Found) addFromVariable(h Host, entry Extra) {
	c := entry.credential()
	c.Login = fmt.Sprintf("set %s where Drawbar starts", entry.Env)
	// A well-known variable keeps its stricter rules on its well-known hosts.
	if known := f.named(f.holders[entry.Env]); known.Name != "" {
		c.Name, c.Env, c.Secret = known.Name+furtherHosts, nil, known.Secret
		f.add(c, fromEnvironment)
	} else if value := h.Getenv(entry.Env); strings.TrimSpace(value) == "" {
		f.addBroken(c, fromEnvironment, errors.New("[[credential]] names "+entry.Env+", which is not set"))
	} else {
		f.addValue(c, fromEnvironment, value)
	}
}
