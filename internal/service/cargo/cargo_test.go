package cargo_test

import (
	"net/url"
	"strings"
	"testing"

	"drawbar/internal/service/cargo"
	"drawbar/internal/service/registry"
	"drawbar/internal/service/servicetest"
)

const (
	oldLine = `{"name":"Ab_c","vers":"1.0.0","deps":[{"name":"x"}],"pubtime":"2020-01-01T00:00:00Z"}` + "\r\n"
	index   = oldLine + `{"name":"Ab_c","vers":"2.0.0+b"}`
)

func TestCallsAreClassed(t *testing.T) { servicetest.Run(t, cargo.Format{}) }

func TestNoRespellingIsMilder(t *testing.T) { servicetest.Respell(t, cargo.Format{}) }
func FuzzCalls(f *testing.F)                { servicetest.Fuzz(f, cargo.Format{}, nil) }
func FuzzListing(f *testing.F) {
	servicetest.FuzzListing(f, cargo.Format{}, index, `{"dl":"https://d.example/{crate}/{version}","api":"https://a.example"}`)
}

func TestPathsNameTheirCrate(t *testing.T) {
	servicetest.Routes(t, cargo.Format{}, "/index", map[string]registry.Route{
		"/index/config.json":                 {Kind: registry.Config},
		"/index/1/a":                         {Kind: registry.Versions, Name: "a"},
		"/index/3/s/syn":                     {Kind: registry.Versions, Name: "syn"},
		"/index/se/rd/serde":                 {Kind: registry.Versions, Name: "serde"},
		"/index/xx/yy/serde":                 {},
		"/api/v1/crates/Ab/1.0.0+b/download": {Kind: registry.Archive, Name: "ab", Version: "1.0.0+b"},
		"/crates/sha-1/sha-1-0.1.0-2.crate":  {Kind: registry.Archive, Name: "sha-1", Version: "0.1.0-2"},
		"/crates/0a1b.crate":                 {Kind: registry.Archive},
	})
}

func TestAHiddenVersionLosesItsLine(t *testing.T) {
	if got := servicetest.Filter(t, cargo.Format{}, index, "", map[string]registry.Mark{"2.0.0+b": registry.Hidden}); got != oldLine {
		t.Errorf("got %q", got)
	}
}

func TestTheTemplateSaysWhichCrateADownloadIs(t *testing.T) {
	for _, c := range []struct{ template, address, want string }{
		{"https://d.example/dl", "https://d.example:443/dl/Ab/1.0.0%2Bb/download", "ab 1.0.0+b"},
		{"https://d.example/dl", "https://d.example/dl/ab/1.0.0/download?more", "none"},
		{"https://d.example/dl", "https://other.example/dl/ab/1.0.0/download", "none"},
		{"https://d.example/{lowerprefix}/{crate}/{crate}-{version}.crate", "https://d.example/3/s/syn/syn-2.0.0.crate", "syn 2.0.0"},
		{"https://d.example/{lowerprefix}/{crate}/{crate}-{version}.crate", "https://d.example/3/s/syn/log-2.0.0.crate", " "},
		{"https://d.example/get?c={crate}&v={version}&h={sha256-checksum}", "https://d.example/get?c=a&v=1.0.0&h=" + strings.Repeat("0", 64), "a 1.0.0"},
	} {
		config, err := cargo.Format{}.Parse(registry.Route{Kind: registry.Config}, []byte(`{"dl":"`+c.template+`"}`))
		if err != nil {
			t.Fatal(err)
		}
		address, _ := url.Parse(c.address)
		got := "none"
		if route := config.Downloads(address); route != nil {
			got = route.Name + " " + route.Version
		}
		if got != c.want {
			t.Errorf("%s is %q by %s", c.address, got, c.template)
		}
	}
}

func TestAMalformedLineIsAnErrorThatNamesIt(t *testing.T) {
	for _, line := range []string{`{"vers":"1.0.0"`, `{}`, `{"vers":"1.0.0","vers":"2.0.0"}`, "oops"} {
		if _, err := (cargo.Format{}).Parse(registry.Route{}, []byte(oldLine+line)); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q: %v", line, err)
		}
	}
}
