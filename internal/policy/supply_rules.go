package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
)

// SupplyRules is what the settings say about packages. The zero value has no age gate.
type SupplyRules struct {
	MinAge  time.Duration
	Exempt  Packages   // from MinAge
	Undated flow.Hosts // registries whose packages may pass with no date
	AskFrom int        // the lowest [flow.Advisory.Rank] that asks
}

// Packages are patterns, each "[ECOSYSTEM:]NAME[@VERSION]", in which "*" stands for any text.
type Packages []string

// Match reports whether a pattern covers this version. With no version, it must cover them all.
func (p Packages) Match(ecosystem, name, version string) bool {
	return slices.ContainsFunc(p, func(pattern string) bool {
		if only, rest, ok := strings.Cut(pattern, ":"); ok && only != ecosystem {
			return false
		} else if ok {
			pattern = rest
		}
		versions := "*"
		if at := strings.LastIndexByte(pattern, '@'); at > 0 {
			pattern, versions = pattern[:at], pattern[at+1:]
		}
		if ecosystem == "go" {
			versions, version = strings.TrimPrefix(versions, "v"), strings.TrimPrefix(version, "v")
		}
		return glob(flow.PackageName(ecosystem, pattern), flow.PackageName(ecosystem, name)) && glob(versions, version)
	})
}

func glob(pattern, text string) bool {
	parts := strings.Split(pattern, "*")
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		var found bool
		_, text, found = strings.Cut(text, part)
		ok = ok && found
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

// Ages reports whether the age gate applies to a version, or with none to any of the package's.
func (r SupplyRules) Ages(ecosystem, name, version string) bool {
	return r.MinAge > 0 && !r.Exempt.Match(ecosystem, name, version)
}

// Young reports whether p is known to be too young.
func (r SupplyRules) Young(ecosystem string, p flow.Package, now time.Time) bool {
	return !p.Published.IsZero() && now.Sub(p.Published) < r.MinAge && r.Ages(ecosystem, p.Name, p.Version)
}

const supplyBlocked = "Drawbar Supply Chain blocked this request: "

// TooYoung returns what the agent is told of a young version.
func (r SupplyRules) TooYoung(p flow.Package, now time.Time) string {
	return supplyBlocked + shown(p) + " " + r.youth(p, now) + "."
}

func (r SupplyRules) youth(p flow.Package, now time.Time) string {
	limit := r.MinAge.String()
	for _, zero := range [][2]string{{"m0s", "m"}, {"h0m", "h"}} {
		limit = strings.Replace(limit, zero[0], zero[1], 1)
	}
	return fmt.Sprintf("%s, and the minimum age is %s (min_age = %s)", published(p, now), inWords(r.MinAge), limit)
}

func published(p flow.Package, now time.Time) string {
	if age := now.Sub(p.Published); age > -time.Hour {
		return "was published " + inWords(age) + " ago"
	}
	return "has a date in the future"
}

func inWords(d time.Duration) string {
	count, unit := int(d.Minutes()), "minute"
	switch {
	case d < time.Minute:
		return "less than a minute"
	case d > 96*time.Hour:
		count, unit = int(d.Hours()/24), "day"
	case d >= time.Hour:
		count, unit = int(d.Hours()), "hour"
	}
	if count != 1 {
		unit += "s"
	}
	return fmt.Sprintf("%d %s", count, unit)
}

func shown(p flow.Package) string {
	if p.Name == "" {
		p.Version = ""
	}
	return plain.Clip(cmp.Or(p.String(), "this archive"), maxSource)
}
