package supply

import (
	"context"
	"errors"

	"golang.org/x/mod/semver"

	"drawbar/internal/service/registry"
)

// standIn returns the document of the version that takes the place of a young latest one.
func (c *Call) standIn(ctx context.Context, young string) ([]byte, error) {
	none := errors.New("no version can stand in")
	sources := c.Format.Sources(c.index.root, c.Route.Name, "")
	if !c.Route.Latest || len(sources) == 0 {
		return nil, none
	}
	all, err := c.download(sources[0])
	if err != nil || all.Newest == nil {
		return nil, none
	}
	version := all.Newest(c.veil(ctx, all.Listing).Marks, young)
	if version == "" && c.index.ecosystem == "go" {
		version = c.ownVersion(ctx)
	}
	if version == "" {
		return nil, none
	}
	source := c.Format.Sources(c.index.root, c.Route.Name, version)[0]
	if source == sources[0] { // npm has each version's below the listing
		source.Path += "/" + version
	}
	older, err := c.load(ctx, source)
	if err != nil {
		return nil, err
	}
	return older.content, nil
}

// ownVersion returns the highest version of a module that the project has, if it is old enough. A module with
// no tags lists no older one, and a refusal would fail the whole of `go get -u`.
func (c *Call) ownVersion(ctx context.Context) (version string) {
	for _, pin := range c.guard.Project.AtStart().Pins("go") {
		if pin.Name == c.Route.Name && semver.Compare(pin.Version, version) > 0 {
			version = pin.Version
		}
	}
	if version == "" {
		return ""
	}
	e, gap := c.lookUp(ctx, c.Route.Name, version, "")
	if gap != "" || c.Rules.Supply.Young("go", c.describe(registry.Release{Version: version, Published: e.date}), c.guard.Now()) {
		return ""
	}
	return version
}
