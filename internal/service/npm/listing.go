package npm

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"drawbar/internal/service/registry"
)

const maxExplained = 20

// A packument is npm's listing, and where its parts are.
type packument struct {
	registry.Listing
	versions, times, tags []registry.Item
	tagged                []string // the version of each tag
	deprecated            []bool   // for each release
	restricted            bool     // it has policyRestrictions of its own
	end                   int      // where a member can be added
}

var (
	packumentKeys = []string{"versions", "time", "dist-tags", "policyRestrictions", "version", "dist"}
	manifestKeys  = []string{"dist", "deprecated"}
	distKeys      = []string{"tarball"}
)

// Parse implements [registry.Format].
func (Format) Parse(_ registry.Route, content []byte) (*registry.Listing, error) {
	p, j := new(packument), registry.NewJSON(content)
	var single registry.Release
	dates := map[string]string{}
	p.end = j.Span(func() {
		j.Fields(packumentKeys, func(key string) {
			switch {
			case key == "versions":
				p.versions = j.Object(func(version string) { p.readVersion(j, version) })
			case key == "time" && j.Is('{'):
				p.times = j.Object(func(version string) { dates[version] = j.Text() })
			case key == "dist-tags" && j.Is('{'):
				p.tags = j.Object(func(string) { p.tagged = append(p.tagged, j.Text()) })
			case key == "policyRestrictions":
				p.restricted = true
			case key == "version":
				single.Version = j.Text()
			case key == "dist":
				single.URL = readTarball(j)
			}
		})
	}).End - 1
	if err := j.End(); err != nil {
		return nil, err
	}
	if p.versions == nil && single.Version != "" {
		return &registry.Listing{Releases: []registry.Release{single}}, nil
	}
	for i := range p.Releases {
		p.Releases[i].Published = registry.ParseTime(dates[p.Releases[i].Version])
	}
	p.Edit, p.Newest = p.edit, p.newest
	return &p.Listing, nil
}

func (p *packument) readVersion(j *registry.JSON, version string) {
	release, deprecated := registry.Release{Version: version}, false
	j.Fields(manifestKeys, func(key string) {
		if key == "dist" {
			release.URL = readTarball(j)
		} else {
			deprecated = j.Text() != ""
		}
	})
	p.Releases, p.deprecated = append(p.Releases, release), append(p.deprecated, deprecated)
}

func readTarball(j *registry.JSON) (address string) {
	if j.Is('{') {
		j.Fields(distKeys, func(string) { address = j.Text() })
	}
	return address
}

func (p *packument) edit(veil registry.Veil) []registry.Edit {
	marks := map[string]registry.Mark{}
	for i, mark := range veil.Marks {
		if mark != registry.Shown {
			marks[p.Releases[i].Version] = mark
		}
	}
	var edits []registry.Edit
	dropped := make([]bool, len(p.tags))
	for i, tag := range p.tags {
		if marks[p.tagged[i]] == registry.Shown {
			continue
		}
		older := ""
		if tag.Key == "latest" {
			older = p.newest(veil.Marks, p.tagged[i])
		}
		if older != "" {
			edits = append(edits, registry.Edit{Span: tag.Value, With: registry.Quote(older)})
		}
		// Yarn cannot do without a latest, so a pinned one stays if nothing can take its place.
		dropped[i] = older == "" && (tag.Key != "latest" || marks[p.tagged[i]] == registry.Hidden)
	}
	return slices.Concat(edits, p.explain(veil),
		registry.Drop(p.tags, func(i int) bool { return dropped[i] }),
		registry.Drop(p.versions, func(i int) bool { return veil.Marks[i] == registry.Hidden }),
		registry.Drop(p.times, func(i int) bool { return marks[p.times[i].Key] == registry.Hidden }))
}

// newest prefers the highest release below latest that is not deprecated. Only a prerelease may give way to another.
func (p *packument) newest(marks []registry.Mark, latest string) string {
	best, bestDeprecated, stable := "", true, semver.Prerelease("v"+latest) == ""
	for i, release := range p.Releases {
		version := "v" + release.Version
		if marks[i] != registry.Shown || !semver.IsValid(version) || stable && semver.Prerelease(version) != "" || semver.Compare(version, "v"+latest) > 0 {
			continue
		}
		if deprecated := p.deprecated[i]; bestDeprecated && !deprecated || bestDeprecated == deprecated && semver.Compare(version, best) > 0 {
			best, bestDeprecated = version, deprecated
		}
	}
	return strings.TrimPrefix(best, "v")
}

// explain uses policyRestrictions, whose message npm prints when nothing else fits a range.
// Without it, a request for a hidden version would end in "No matching version".
func (p *packument) explain(veil registry.Veil) []registry.Edit {
	if p.restricted || !registry.From(veil.Request, "npm/") {
		return nil
	}
	var stubs, messages []string
	for i, release := range slices.Backward(p.Releases) {
		if veil.Marks[i] == registry.Hidden && len(stubs) < maxExplained {
			stubs = append(stubs, fmt.Sprintf(`%s:{"version":%[1]s}`, registry.Quote(release.Version)))
			messages = append(messages, veil.Why(i))
		}
	}
	if stubs == nil {
		return nil
	}
	member := fmt.Appendf(nil, `,"policyRestrictions":{"message":%s,"versions":{%s}}`, registry.Quote(strings.Join(messages, " ")), strings.Join(stubs, ","))
	return []registry.Edit{{Span: registry.Span{Start: p.end, End: p.end}, With: member}}
}
