package cli

import (
	"path/filepath"
	"time"

	"drawbar/internal/advisory"
	"drawbar/internal/config"
	"drawbar/internal/depends"
	"drawbar/internal/discover"
	"drawbar/internal/policy"
	"drawbar/internal/supply"
)

// supplyGuard reads what the project depends on, so it comes before the agent starts.
func (in *install) supplyGuard() *supply.Guard {
	return supply.New(supply.Options{
		Formats: registryFormats(), Tools: discover.NewRegistries(in.host), Project: depends.Open(in.host.Project), Now: time.Now,
		SpoolDir: in.dirs.State,
	})
}

func supplyRules(s config.SupplyChain) policy.SupplyRules {
	return policy.SupplyRules{MinAge: s.MinAge, Exempt: s.Exempt, Undated: s.Undated, AskFrom: int(advisory.ParseSeverity(s.AskFrom))}
}

func (in *install) supplySettings() supply.Settings {
	s := in.settings.SupplyChain
	settings := supply.Settings{Public: s.Public, Private: s.Private}
	if s.Advisories {
		settings.Advisor = advisory.New(advisory.Options{
			URL: s.OSV, Transport: ownTransport{in.upstream}, CacheDir: filepath.Join(in.dirs.State, "advisories"),
		})
	}
	return settings
}
