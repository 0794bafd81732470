package config

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/tool"
)

func (r raising) detectors() {
	own, base := &r.own.Detect, r.base.Detect
	// A model for one surface outranks the general one, and another runtime could answer anything.
	chosen := r.sets("detect.model", "detect.models")
	fix(r, "detect.models", &own.Models, maps.Clone(base.Models), r.sets("detect.model"))
	for surface, model := range base.Models {
		if own.Models == nil {
			own.Models = map[flow.Surface]Model{}
		}
		if mine := own.Models[surface]; mine != "" && mine != model {
			r.tell(r.user.written["detect.models"], "%s is read by %s", surface, quote(string(model)))
		}
		own.Models[surface] = model
	}
	fix(r, "detect.runtime", &own.Runtime, base.Runtime, chosen || r.sets("detect.runtime"))
	fix(r, "detect.coreml", &own.CoreML, base.CoreML, r.sets("detect.coreml"))
	fix(r, "detect.debug", &own.Debug, base.Debug, r.sets("detect.debug"))
	fix(r, "detect.judge", &own.Judge, base.Judge, r.sets("detect.judge"))
	atLeast(r, "detect.budget", &own.Budget, base.Budget, chosen)
	reader, least := &r.own.Quarantine, r.base.Quarantine
	fix(r, "quarantine.url", &reader.URL, least.URL, r.sets("quarantine.url"))
	fix(r, "quarantine.model", &reader.Model, least.Model, r.sets("quarantine.url"))
	fix(r, "quarantine.key_env", &reader.KeyEnv, least.KeyEnv, r.sets("quarantine.url"))
	fix(r, "quarantine.timeout", &reader.Timeout, least.Timeout, r.sets("quarantine.timeout"))
}

func (r raising) supplyChain() {
	own, base := &r.own.SupplyChain, r.base.SupplyChain
	atLeast(r, "supply_chain.min_age", &own.MinAge, base.MinAge, false)
	fix(r, "supply_chain.osv_url", &own.OSV, base.OSV, base.Advisories || r.sets("supply_chain.osv_url"))
	held := r.holdsSupplyChain()
	own.Exempt = exceptions(r, "supply_chain.exempt", own.Exempt, base.Exempt, held)
	own.Undated = exceptions(r, "supply_chain.undated", own.Undated, base.Undated, held)
	own.Private = slices.Concat(base.Private, exceptions(r, "supply_chain.private", own.Private, base.Private, base.Advisories))
	own.Public = slices.Concat(base.Public, exceptions(r, "supply_chain.public", own.Public, base.Public, false))
}

func (r raising) recordAndExport() {
	atLeast(r, "record.max_age", &r.own.Record.MaxAge, r.base.Record.MaxAge, false)
	// A small record would lose its events before their time.
	atLeast(r, "record.max_size", &r.own.Record.MaxSize, r.base.Record.MaxSize, r.sets("record.max_age"))
	// Each side's headers are for its own endpoint.
	own, base, named := &r.own.Export, r.base.Export, r.sets("export.otlp_endpoint")
	fix(r, "export.otlp_endpoint", &own.Endpoint, base.Endpoint, named)
	fix(r, "export.headers_env", &own.HeadersEnv, base.HeadersEnv, named)
}

func (r raising) credentials() {
	r.own.Credentials = slices.Concat(r.base.Credentials, slices.DeleteFunc(r.own.Credentials, func(own Credential) bool {
		i := slices.IndexFunc(r.base.Credentials, func(c Credential) bool { return c.Name == own.Name || c.Env == own.Env })
		if i >= 0 && !reflect.DeepEqual(own, r.base.Credentials[i]) {
			r.tell(&value{parent: r.user.root, key: "credential"}, "its own entry for %s is used", own.Name)
		}
		return i >= 0
	}))
}

func (r raising) tools() {
	own, base := &r.own.Rules.Tools, r.base.Rules.Tools
	before := *own
	own.Home, own.Workspace = r.user.home, r.user.workspace
	own.Floor = &tool.Floor{Rules: base, KeepShipped: cmp.Or(r.least("flow.rule_of_two"), "off") != "off"}
	for _, e := range before.Entries {
		mine, raised, v := before.Of(e.Name), own.Of(e.Name), r.user.written["tools."+e.Name]
		if e.Mode != "" && mine.Mode != raised.Mode {
			r.tell(v, "its mode is %q", raised.Mode)
		}
		if e.Labels != nil && mine.Labels != raised.Labels {
			r.tell(v, "its labels are %s", strings.Join(raised.Labels.Names(), ", "))
		}
		if (e.Quarantine != nil || e.NoQuarantine) && mine.Quarantine != raised.Quarantine {
			r.tell(v, "its own quarantine is used")
		}
	}
	for _, e := range base.Entries {
		if len(e.Args) > 0 { // those of every entry apply
			own.Entries = append(own.Entries, tool.Entry{Name: e.Name, Args: e.Args})
		}
	}
}
