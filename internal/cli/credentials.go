package cli

import (
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/config"
	"drawbar/internal/discover"
	"drawbar/internal/login"
	"drawbar/internal/plain"
	"drawbar/internal/vault"
)

// findLogins finds every credential, and the servers that the rules and the transport must know of.
func (in *install) findLogins(settings *config.Settings) {
	host := in.host
	host.Writable = append(slices.Clip(settings.Sandbox.Writable), privateHomes(in.dirs.State))
	var extra []discover.Extra
	for _, credential := range settings.Credentials {
		extra = append(extra, discover.Extra(credential))
	}
	in.found = discover.Find(host, extra)
	in.logins = slices.Clone(in.found.Listed)
	for _, find := range loginFinders() {
		in.logins = append(in.logins, find(login.Host{Host: host, StateDir: in.dirs.State, Transport: loginTransport{in}})...)
	}
	for _, l := range in.logins {
		in.found.Endpoints = append(in.found.Endpoints, l.Endpoints...)
		for _, host := range l.Providers {
			in.found.Providers = append(in.found.Providers, discover.Provider{Host: host})
		}
	}
}

// startLogins opens the vault, with the credentials that the workspace wants.
func (in *install) startLogins() (err error) {
	in.found.Narrow(in.settings.CredentialAllowed)
	if in.vault, err = vault.Open(in.dirs.State, in.found.Credentials); err != nil {
		return err
	}
	in.found.Keep(in.vault)
	for i, l := range in.logins {
		if l.Start == nil || !in.wants(l) {
			continue
		}
		supply, err := l.Start(in.vault)
		if err != nil {
			in.logins[i].Problem = err.Error()
			continue
		}
		in.supply.Add(supply)
	}
	return nil
}

func (in *install) wants(l login.Login) bool {
	return in.settings.CredentialAllowed(discover.ListedName(l.Name))
}

// supplyFor returns what logs a client in. proxyURL is as for [discover.Found.Kubeconfig].
func (in *install) supplyFor(proxyURL string) login.Supply {
	supply := in.found.Supply(in.vault, in.authority.PEM(), proxyURL)
	supply.Add(in.supply)
	return supply
}

func (in *install) loginProblems() (problems []string) {
	for _, l := range in.logins {
		if l.Problem != "" && in.wants(l) {
			problems = append(problems, plain.Line(fmt.Sprintf("credential %s: %s", l.Name, l.Problem)))
		}
	}
	return problems
}

// listLogins runs no helper, since one may open a dialog.
func (d *doctor) listLogins(in *install) {
	listed := 0
	for _, l := range in.logins {
		var hosts []string
		for _, host := range l.Hosts {
			hosts = append(hosts, strings.TrimSuffix(host.String(), ":443"))
		}
		switch {
		case l.Source == "":
			continue
		case !in.wants(l):
			d.print("off", fmt.Sprintf("%s, from %s, is left out by [credentials]", l.Name, l.Source))
		case l.Problem == "": // or it is among the cautions
			d.print("ok", fmt.Sprintf("decoy for %s, from %s, swapped at %s", l.Name, l.Source, strings.Join(hosts, ", ")))
		}
		listed++
	}
	if listed == 0 {
		d.print("note", "no credential was found; an agent will have to log in inside the sandbox")
	}
}
