// Package config reads the user's settings. [Load] returns settings that were
// checked in full, or an error that names the file, the line and the fix. It
// never looks in the project: a cloned repository must not configure its own firewall.
package config

import (
	"crypto/x509"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/policy"
	"drawbar/internal/tool"
)

// Settings is the settings file as it applies to one workspace, defaults filled in.
type Settings struct {
	File            string // absolute; "" if there is none
	Rules           policy.Rules
	ScanToolResults bool
	ScanRulesFiles  bool
	Detect          Detect
	ExtraCA         []*x509.Certificate
	ConnectTo       []Route // the first that matches counts
	// Proxy is a company proxy, to use in place of the host's HTTPS_PROXY. It may
	// hold a password, so print only its Redacted form.
	Proxy          *url.URL
	NoProxy        string // in the form of NO_PROXY
	ConsentTimeout time.Duration
	Credentials    []Credential
	// CredentialsOnly and CredentialsExcept are names with "*"; see [Settings.CredentialAllowed].
	// A nil CredentialsOnly admits every name, and an empty one none.
	CredentialsOnly, CredentialsExcept []string
	Sandbox                            Sandbox
	Flow                               Flow
	Redact                             Redact
	Quarantine                         Quarantine
	SupplyChain                        SupplyChain
	Record                             Record
	Export                             Export
	Floor                              *Floor   // nil if there is no system-wide file
	Raised                             []string // for the person: each setting of theirs that a floor has overruled
	Unapplied                          []string // likewise: each that is for only a part of the workspace
}

// A Route sends connections for one host to another address. It allows nothing.
type Route struct {
	From flow.HostPattern
	To   string // "host:port"
}

func (r Route) String() string { return r.From.String() + " to " + r.To }

// A Credential is a secret on the host, and the hosts that may receive it.
type Credential struct {
	Name string // Env, unless the settings give another
	// Env holds the decoy in the sandbox. On the host it holds the secret, unless File or Command is set.
	Env     string
	Hosts   flow.Hosts
	File    string   // absolute
	Command []string // a program and its arguments, which prints the secret
}

// CredentialAllowed reports whether [credentials] lets a run use the credential that doctor calls name.
func (s *Settings) CredentialAllowed(name string) bool {
	if s.Floor != nil && !s.Floor.settings.CredentialAllowed(name) {
		return false
	}
	names := func(pattern string) bool { return tool.Wildcard(strings.ToLower(pattern), strings.ToLower(name)) }
	return (s.CredentialsOnly == nil || slices.ContainsFunc(s.CredentialsOnly, names)) &&
		!slices.ContainsFunc(s.CredentialsExcept, names)
}

// CredentialFilters returns the lists that [Settings.CredentialAllowed] goes by, to compare them.
func (s *Settings) CredentialFilters() [4][]string {
	filters := [4][]string{s.CredentialsOnly, s.CredentialsExcept}
	if s.Floor != nil {
		filters[2], filters[3] = s.Floor.settings.CredentialsOnly, s.Floor.settings.CredentialsExcept
	}
	return filters
}

// Flow is the part of [flow] that is not among the rules.
type Flow struct {
	DefuseOutput bool // take remote images and links that carry data out of the model's text
}

// Redact says what is taken out of tool results before the model sees them.
type Redact struct {
	Enabled  bool
	Patterns []*regexp.Regexp // the user's own, besides the shipped rules
}

// Quarantine is the OpenAI-compatible endpoint that reads the results of quarantined tools. It is off if URL is "".
type Quarantine struct {
	URL     string
	Model   string
	KeyEnv  string        // the variable that holds its key; "" if it needs none
	Timeout time.Duration // for one result
}

// Sandbox is what the user lets through the sandbox's walls.
type Sandbox struct {
	Env       []string // names of the host's variables to pass in
	ReadOnly  []string // absolute paths, which may not exist
	Writable  []string // absolute paths, which may not exist
	Publish   []uint16 // ports of the sandbox that the host may reach
	HostPorts []uint16 // ports of the host that the sandbox may reach
}

// Defaults returns the settings that apply where there is no file.
func Defaults() *Settings {
	return &Settings{
		Rules: policy.Rules{
			OnDetection: policy.DetectLog,
			Default:     policy.ModeAsk,
			Modes:       map[string]policy.Mode{},
			OtherHosts:  policy.HostsAsk,
			RuleOfTwo:   policy.TwoAsk,
		},
		ScanToolResults: true,
		ScanRulesFiles:  true,
		Detect:          Detect{Budget: 30 * time.Second},
		ConsentTimeout:  120 * time.Second,
		Redact:          Redact{Enabled: true},
		Flow:            Flow{DefuseOutput: true},
		Quarantine:      Quarantine{Timeout: time.Minute},
		SupplyChain:     SupplyChain{MinAge: 2 * day, AskFrom: "high"},
		Record:          Record{MaxAge: 90 * day, MaxSize: 1 << 30},
	}
}
