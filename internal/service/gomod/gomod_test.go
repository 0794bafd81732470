package gomod_test

import (
	"slices"
	"strings"
	"testing"

	"drawbar/internal/service/gomod"
	"drawbar/internal/service/registry"
	"drawbar/internal/service/servicetest"
)

const list = "v1.0.0\r\nv1.10.0 2020-01-01T00:00:00Z\n\nv1.2.0\nv2.0.0-rc.1+incompatible"

func FuzzListing(f *testing.F) {
	servicetest.FuzzListing(f, gomod.Format{}, list, `{"Version":"v1.0.0","Time":"2020-01-01T00:00:00Z"}`)
}

func parse(t *testing.T, kind registry.Kind, content string) *registry.Listing {
	t.Helper()
	listing, err := gomod.Format{}.Parse(registry.Route{Kind: kind}, []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func TestPathsNameTheirModule(t *testing.T) {
	const name = "a.example/Big"
	servicetest.Routes(t, gomod.Format{}, "/go", map[string]registry.Route{
		"/go/a.example/!big/@v/list":                          {Kind: registry.Versions, Name: name},
		"/go/a.example/!big/@latest":                          {Kind: registry.Version, Name: name, Latest: true},
		"/go/a.example/!big/@v/main.info":                     {Kind: registry.Version, Name: name, Version: "main"},
		"/go/a.example/!big/@v/v1.0.0.mod":                    {Kind: registry.Metadata, Name: name, Version: "v1.0.0"},
		"/go/a.example/!big/@v/v1.0.0-!r!c1.zip":              {Kind: registry.Archive, Name: name, Version: "v1.0.0-RC1"},
		"/go/a.example/Big/@v/v1.0.0.zip":                     {Kind: registry.Archive, Version: "v1.0.0"},
		"/go/golang.org/toolchain/@v/v0.0.1-go1.26.zip":       {Kind: registry.Archive, Name: "golang.org/toolchain", Version: "v0.0.1-go1.26", Toolchain: true, Stock: true},
		"/go/sumdb/sums.example/lookup/a.example/!big@v1.0.0": {Kind: registry.Metadata, Name: name},
		"/go/sumdb/sums.example/tile/8/0/x001/234.p/5":        {Kind: registry.Fixed},
		"/go/sumdb/sums.example/supported":                    {Kind: registry.Fixed},
		"/go/a.example/!big/@v/secret":                        {},
	})
}

func TestAHiddenVersionLosesItsLine(t *testing.T) {
	got := servicetest.Filter(t, gomod.Format{}, list, "", map[string]registry.Mark{"v1.10.0": registry.Hidden, "v1.2.0": registry.Pinned})
	if want := "v1.0.0\r\n\nv1.2.0\nv2.0.0-rc.1+incompatible"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestOnlyVersionsThatCouldBeChosenAreDated(t *testing.T) {
	lines := []string{"v1.0.0", "v1.0.1"}
	for _, patch := range strings.Fields("0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20") {
		lines = append(lines, "v1.1."+patch)
	}
	listing := parse(t, registry.Versions, strings.Join(lines, "\n"))
	marks, tried := make([]registry.Mark, len(lines)), make([]bool, len(lines))
	wanted := listing.Wanted(marks, tried)
	if len(wanted) > 10 || !slices.Contains(wanted, len(lines)-1) || !slices.Contains(wanted, 1) {
		t.Fatalf("wanted %v", wanted)
	}
	for _, i := range wanted {
		tried[i] = true
	}
	if more := listing.Wanted(marks, tried); more != nil {
		t.Errorf("with none young, it also wanted %v", more)
	}
	for _, i := range wanted {
		marks[i] = registry.Hidden
	}
	if more := listing.Wanted(marks, tried); !slices.Contains(more, 0) || !slices.Contains(more, len(lines)-10) {
		t.Errorf("with all young, it wanted only %v", more)
	}
}

func TestACommitIsNoOlderThanItsPseudoVersion(t *testing.T) {
	listing := parse(t, registry.Version, `{"version":"v0.0.0-20240506070809-0123456789ab","time":"2001-01-01T00:00:00Z"}`)
	if year := listing.Releases[0].Published.Year(); year != 2024 {
		t.Error(year)
	}
	if date := parse(t, registry.Version, `{"Version":"v1.0.0","Time":"0001-01-01T00:00:00Z"}`).Releases[0].Published; !date.IsZero() {
		t.Error(date)
	}
}

func TestAMalformedListingIsAnError(t *testing.T) {
	for content, kind := range map[string]registry.Kind{"v1.0.0\n<html>": registry.Versions, `{}`: registry.Version, `{"Version":"v1.0.0"`: registry.Version} {
		if _, err := (gomod.Format{}).Parse(registry.Route{Kind: kind}, []byte(content)); err == nil {
			t.Errorf("%q passed", content)
		}
	}
}
