// Package subscription lends the sandbox the OAuth log-ins of Claude Code, Codex and Gemini CLI.
//
// The agent's own file on the host is the only store. Its refresh token is used here, under
// the agent's locks, and the sandbox's copy of the file holds decoys that never change.
package subscription

import (
	"path/filepath"

	"drawbar/internal/discover/host"
	"drawbar/internal/login"
	"drawbar/internal/vault"
)

// Find returns a log-in for each agent. One that is not logged in still gets its keeper,
// which a log-in from inside the sandbox needs.
func Find(h login.Host) []login.Login {
	var logins []login.Login
	for _, a := range []*agent{claude(), codex(), gemini()} {
		s := &store{agent: a, host: h, path: filepath.Join(a.folder(h.Host), filepath.Base(a.file))}
		l := login.Login{Name: a.name, Hosts: a.hosts()}
		doc, held, err := s.read()
		if err == nil && held.exist() {
			err = held.lapsed()
		}
		if err != nil {
			l.Source, l.Problem = s.path, err.Error()+"; "+a.again
		} else if held.exist() {
			l.Source = s.path
		}
		usable := err == nil && held.exist()
		l.Start = func(v *vault.Vault) (login.Supply, error) {
			k := newKeeper(s, v)
			v.Keep(k)
			if !usable {
				return login.Supply{}, nil
			}
			if err := k.adopt(held); err != nil {
				return login.Supply{}, err
			}
			return login.Supply{Settings: []host.Login{{File: a.file, Settings: a.inside(doc, k.decoysOf(held))}}}, nil
		}
		logins = append(logins, l)
	}
	return logins
}
