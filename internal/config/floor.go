package config

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"drawbar/internal/plain"
	"drawbar/internal/policy"
)

// A Floor is the system-wide settings, which a user's can tighten and cannot loosen.
// The methods of a nil Floor demand nothing.
type Floor struct {
	File string
	*loader
	dials map[string]string // by key, with those that others imply
}

func (src Source) systemFile() string { return cmp.Or(src.System, SystemFile()) }

func loadFloor(src Source) (*Floor, error) {
	file := src.systemFile()
	_, folderErr := os.Stat(filepath.Dir(file)) // which may be a link to a share that is not mounted
	if absent(file) && !src.systemRequired && (folderErr == nil || absent(filepath.Dir(file))) {
		return nil, nil
	}
	l, err := loadSystemFile(file, src.Home)
	if err != nil {
		return nil, fmt.Errorf("the system-wide settings cannot be used, and their administrator must mend them: %w", err)
	}
	f := &Floor{File: file, loader: l, dials: map[string]string{}}
	for _, d := range dials() {
		if l.writtenFor(d) != nil {
			f.dials[d.key] = d.get(l.settings)
		}
	}
	// A response to flagged text is worth nothing where no text is scanned, and so on.
	if f.sets("detect.on_detection", "detect.model", "detect.models", "detect.judge") {
		f.imply("detect.tool_results", "detect.rules_files")
	}
	if len(l.settings.Redact.Patterns) > 0 {
		f.imply("redact.enabled")
	}
	if l.settings.SupplyChain.Advisories {
		f.imply("supply_chain.ask_from")
	}
	return f, nil
}

func loadSystemFile(file, home string) (*loader, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	l, err := newLoader(file, home)
	if err != nil {
		return nil, err
	}
	if err := l.load(text, ""); err != nil {
		return nil, locate(file, err)
	}
	if table := l.root.byKey["workspace"]; table != nil {
		return nil, locate(file, table.problem("a floor holds in every folder, since a project can be moved"))
	}
	return l, nil
}

// imply holds keys to the file's value, or else to the default.
func (f *Floor) imply(keys ...string) {
	for _, key := range keys {
		d, _ := dialOf(key)
		f.dials[key] = d.get(f.settings)
	}
}

// least returns the floor of a dial, or "".
func (f *Floor) least(key string) string {
	if f == nil {
		return ""
	}
	return f.dials[key]
}

// sets reports whether the file has any of the keys.
func (f *Floor) sets(keys ...string) bool {
	return f != nil && slices.ContainsFunc(keys, func(key string) bool { return f.written[key] != nil })
}

func (f *Floor) closed() bool { return f.least("network.other_hosts") == string(policy.HostsBlock) }

// guards reports whether any guardrail has a floor.
func (f *Floor) guards() bool {
	on := func(mode policy.Mode) bool { return mode != "" && mode != policy.ModeOff }
	return slices.ContainsFunc(dials(), func(d dial) bool { return d.isMode() && on(policy.Mode(f.least(d.key))) }) ||
		slices.ContainsFunc(f.settings.Rules.Endpoints, func(e policy.Endpoint) bool { return on(e.Mode) })
}

// holdsSupplyChain reports whether a floor has the age gate or advisories on.
func (f *Floor) holdsSupplyChain() bool {
	return f.sets("supply_chain.min_age") && f.settings.SupplyChain.MinAge > 0 || f.least("supply_chain.advisories") == "true"
}

// Describe lists the floors for a person. It leaves out values that may hold a secret.
func (f *Floor) Describe() (lines []string) {
	if f == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(f.written)) {
		if v := f.written[key]; slices.Contains([]string{"network.proxy", "redact.patterns"}, key) {
			lines = append(lines, key+" is set")
		} else {
			lines = append(lines, v.describe()...)
		}
	}
	for _, e := range f.settings.Rules.Endpoints {
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("endpoint %s is %s, %s", e.Host, e.Service, e.Mode), ", "))
	}
	for _, c := range f.settings.Credentials {
		lines = append(lines, fmt.Sprintf("credential %s goes to %v", c.Name, c.Hosts))
	}
	return lines
}

func (v *value) describe() (lines []string) {
	if v.kind == unstable.Table {
		for _, item := range v.items {
			lines = append(lines, item.describe()...)
		}
		return lines
	}
	if v.kind == unstable.String && strings.Contains(v.text, "://") {
		address, _, _ := strings.Cut(v.text, "?") // a query may hold a key
		return []string{v.name() + " = " + quote(address)}
	}
	encoded, _ := v.json() // it has been read as a setting
	return []string{v.name() + " = " + plain.Line(string(encoded))}
}
