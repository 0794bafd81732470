package npm_test

import (
	"strings"
	"testing"

	"drawbar/internal/service/npm"
	"drawbar/internal/service/registry"
	"drawbar/internal/service/servicetest"
)

const packument = `{"name":"a","dist-tags":{"latest":"2.0.0","next":"2.0.0","old":"1.0.0"},"versions":{` +
	`"1.0.0":{"x":1.50},"1.1.0":{"deprecated":"broken"},"1.2.0-rc.1":{},"2.0.0":{"dist":{"tarball":"u"}},"3.0.0":{}},` +
	`"time":{"modified":"m","1.0.0":"2020-01-01T00:00:00.000Z","2.0.0":"2020-02-01T00:00:00.000Z"},"more":"\u00e9"}`

func TestCallsAreClassed(t *testing.T) { servicetest.Run(t, npm.Format{}) }

func TestNoRespellingIsMilder(t *testing.T) { servicetest.Respell(t, npm.Format{}) }
func FuzzCalls(f *testing.F)                { servicetest.Fuzz(f, npm.Format{}, nil) }
func FuzzListing(f *testing.F)              { servicetest.FuzzListing(f, npm.Format{}, packument) }

func TestPathsNameTheirPackage(t *testing.T) {
	servicetest.Routes(t, npm.Format{}, "/api/npm", map[string]registry.Route{
		"/api/npm/a":                        {Kind: registry.Versions, Name: "a"},
		"/api/npm/@s/a":                     {Kind: registry.Versions, Name: "@s/a"},
		"/api/npm/npm":                      {Kind: registry.Versions, Name: "npm", Stock: true},
		"/api/npm/a/latest":                 {Kind: registry.Version, Name: "a", Version: "latest", Latest: true},
		"/api/npm/@s/a/1.0.0":               {Kind: registry.Version, Name: "@s/a", Version: "1.0.0"},
		"/api/npm/a-1/-/a-1-1.0.0-rc.1.tgz": {Kind: registry.Archive, Name: "a-1", Version: "1.0.0-rc.1"},
		"/api/npm/@s/a/-/@s/a-1.0.0.TGZ":    {Kind: registry.Archive, Name: "@s/a", Version: "1.0.0"},
		"/api/npm/x/y/-/z.tgz":              {Kind: registry.Archive},
		"/api/npm/-/package/@s/a/dist-tags": {Kind: registry.Metadata, Name: "@s/a"},
		"/api/npm/-/ping":                   {Kind: registry.Fixed},
		"/api/npm/-/v1/search":              {},
	})
}

func TestLatestMovesToAnOlderReleaseAndTheRestStaysByteForByte(t *testing.T) {
	got := servicetest.Filter(t, npm.Format{}, packument, "pnpm/10", map[string]registry.Mark{"2.0.0": registry.Hidden})
	want := `{"name":"a","dist-tags":{"latest":"1.0.0","old":"1.0.0"},"versions":{"1.0.0":{"x":1.50},"1.1.0":{"deprecated":"broken"},"1.2.0-rc.1":{},"3.0.0":{}},` +
		`"time":{"modified":"m","1.0.0":"2020-01-01T00:00:00.000Z"},"more":"\u00e9"}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestALatestThatIsAPrereleaseMovesToTheOneBefore(t *testing.T) {
	const nightly = `{"dist-tags":{"latest":"7.0.0-dev.10"},"versions":{"1.0.0":{},"7.0.0-dev.9":{},"7.0.0-dev.10":{},"7.0.0-rc.1":{}}}`
	got := servicetest.Filter(t, npm.Format{}, nightly, "", map[string]registry.Mark{"7.0.0-dev.10": registry.Hidden})
	if !strings.Contains(got, `"latest":"7.0.0-dev.9"`) {
		t.Error(got)
	}
}

func TestAStableLatestNeverMovesToAPrereleaseNorUp(t *testing.T) {
	got := servicetest.Filter(t, npm.Format{}, packument, "", map[string]registry.Mark{"1.0.0": registry.Hidden, "1.1.0": registry.Hidden, "2.0.0": registry.Hidden})
	if !strings.Contains(got, `"dist-tags":{},"versions":{"1.2.0-rc.1":{},"3.0.0":{}}`) {
		t.Error(got)
	}
}

func TestAPinnedVersionStaysButIsNotLatest(t *testing.T) {
	got := servicetest.Filter(t, npm.Format{}, packument, "npm/11", map[string]registry.Mark{"2.0.0": registry.Pinned})
	if want := strings.Replace(packument, `"2.0.0","next":"2.0.0"`, `"1.0.0"`, 1); got != want {
		t.Error(got)
	}
}

func TestNPMIsToldWhyAVersionIsMissing(t *testing.T) {
	got := servicetest.Filter(t, npm.Format{}, packument, "npm/11", map[string]registry.Mark{"3.0.0": registry.Hidden})
	if !strings.HasSuffix(got, `,"policyRestrictions":{"message":"too young","versions":{"3.0.0":{"version":"3.0.0"}}}}`) {
		t.Error(got)
	}
}

func TestAMalformedListingIsAnError(t *testing.T) {
	for content, want := range map[string]string{
		packument[:100]:                      "cut short",
		"":                                   "cut short",
		packument + "{}":                     "text after",
		"<html>":                             "not valid JSON",
		`{"versions":[]}`:                    "should start an object",
		`{"versions":{"1.0.0":7}}`:           "should start an object",
		`{"versions":{},"\u0076ersions":{}}`: "twice",
		`{"x":` + strings.Repeat("[", 20000): "not valid JSON",
	} {
		if _, err := (npm.Format{}).Parse(registry.Route{}, []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v", content, err)
		}
	}
}
