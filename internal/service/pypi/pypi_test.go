package pypi_test

import (
	"strings"
	"testing"
	"time"

	"drawbar/internal/service/pypi"
	"drawbar/internal/service/registry"
	"drawbar/internal/service/servicetest"
)

const (
	oldFile   = `{"filename":"a-1.0.tar.gz","url":"../a-1.0.tar.gz","upload-time":"2020-01-01T00:00:00.123456Z"}`
	lateWheel = `{"filename":"a-1.0-py3-none-any.whl","yanked":false}`
	newFiles  = `{"filename":"a-2.0.tar.gz","yanked":false},{"filename":"a-2.0-py3-none-any.whl"}`
	simple    = `{"meta":{"api-version":"1.1"},"files":[` + oldFile + `,` + lateWheel + `,` + newFiles + `],"versions":["1.0","2.0"]}`

	oldLink = `<a href="/p/a-1.0.tar.gz#sha256=0" data-requires-python="&gt;=3">a-1.0.tar.gz</a><br>`
	page    = `<!DOCTYPE html><base href="/x/"><body>` + oldLink + `<A HREF='/p/a-2.0%2Bcpu.tar.gz'>a-2.0+cpu.tar.gz</A><br></body>`

	older = `{"info":{"version":"2.0"},"releases":{"1.0":[` + oldFile + `,` + lateWheel + `],"1.1rc1":[{}],"2.0":[` + newFiles + `]},"urls":[` + newFiles + `]}`
)

var young = map[string]registry.Mark{"2.0": registry.Hidden, "2.0+cpu": registry.Hidden, "a-1.0-py3-none-any.whl": registry.Hidden}

func TestCallsAreClassed(t *testing.T) { servicetest.Run(t, pypi.Format{}) }

func TestNoRespellingIsMilder(t *testing.T) { servicetest.Respell(t, pypi.Format{}) }
func FuzzCalls(f *testing.F)                { servicetest.Fuzz(f, pypi.Format{}, nil) }
func FuzzListing(f *testing.F)              { servicetest.FuzzListing(f, pypi.Format{}, simple, page, older) }

func TestPathsNameTheirProject(t *testing.T) {
	file := func(kind registry.Kind, name, version, file string) registry.Route {
		return registry.Route{Kind: kind, Name: name, Version: version, File: file}
	}
	servicetest.Routes(t, pypi.Format{}, "/r/simple", map[string]registry.Route{
		"/r/simple":                          {Kind: registry.Fixed},
		"/r/simple/Zope_.Interface":          {Kind: registry.Versions, Name: "zope-interface"},
		"/r/simple/jaraco.zip":               {Kind: registry.Versions, Name: "jaraco-zip"},
		"/r/simple/a/index.html":             {Kind: registry.Versions, Name: "a"},
		"/r/pypi/A/json":                     {Kind: registry.Versions, Name: "a"},
		"/r/pypi/a/1.0/json":                 {Kind: registry.Version, Name: "a"},
		"/r/p/A_b-1.0-1-py3-none-any.whl":    file(registry.Archive, "a-b", "1.0", "A_b-1.0-1-py3-none-any.whl"),
		"/r/simple/a/a-3d-b-1.0rc1.tar.gz":   file(registry.Archive, "a-3d-b", "1.0rc1", "a-3d-b-1.0rc1.tar.gz"),
		"/r/a-1.0-py3-none-any.whl.metadata": file(registry.Metadata, "a", "1.0", "a-1.0-py3-none-any.whl"),
		"/r/p/nameless.zip":                  file(registry.Archive, "", "", "nameless.zip"),
		"/r/search":                          {},
	})
}

func TestYoungFilesAreKeptFromEachClientInEachForm(t *testing.T) {
	for _, c := range []struct{ name, content, agent, want string }{
		{"JSON", simple, "poetry/2", `{"meta":{"api-version":"1.1"},"files":[` + oldFile + `],"versions":["1.0"]}`},
		{
			"JSON for pip, which says why it passed over a yanked release", simple, "pip/25",
			`{"meta":{"api-version":"1.1"},"files":[` + oldFile +
				`,{"filename":"a-2.0.tar.gz","yanked":"too young"},{"filename":"a-2.0-py3-none-any.whl","yanked":"too young"}],"versions":["1.0","2.0"]}`,
		},
		{"HTML", page, "curl/8", `<!DOCTYPE html><base href="/x/"><body>` + oldLink + `<br></body>`},
		{"HTML for uv", page, "uv/0.9", strings.Replace(page, "<A ", `<A data-yanked="too young" `, 1)},
		{"the older API", older, "poetry/2", `{"info":{"version":"1.0"},"releases":{"1.0":[` + oldFile + `],"1.1rc1":[{}]},"urls":[` + oldFile + `]}`},
	} {
		if got := servicetest.Filter(t, pypi.Format{}, c.content, c.agent, young); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestPipKeepsAPageWithOnlyYoungFilesSoThatItsDownloadSaysWhy(t *testing.T) {
	if got := servicetest.Filter(t, pypi.Format{}, simple, "pip/25", map[string]registry.Mark{"1.0": registry.Hidden, "2.0": registry.Hidden}); got != simple {
		t.Error(got)
	}
}

func TestDatesAreReadInEachSpelling(t *testing.T) {
	for _, content := range []string{
		`{"files":[{"upload-time":"2020-01-02T03:04:05Z"}]}`,
		`{"urls":[{"upload_time":"2020-01-02T03:04:05"}]}`,
		`<a href=a-1.zip data-upload-time="2020-01-02T04:04:05+01:00">a</a>`,
	} {
		listing, err := pypi.Format{}.Parse(registry.Route{}, []byte(content))
		if err != nil || !listing.Releases[0].Published.Equal(time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)) {
			t.Errorf("%s: %+v, %v", content, listing, err)
		}
	}
}

func TestAMalformedListingIsAnError(t *testing.T) {
	for _, content := range []string{"", "oops", simple[:60], `{}`, `{"files":{}}`, `{"files":[],"urls":[]}`, `{"files":[{"url":"a","url":"b"}]}`, page[:60], "<\x00a\x00"} {
		if _, err := (pypi.Format{}).Parse(registry.Route{}, []byte(content)); err == nil {
			t.Errorf("%q passed", content)
		}
	}
}

func TestAFileListedTwiceHasTheVersionOfItsRelease(t *testing.T) {
	const old, young = `[{"filename":"a-0.9.tar.gz"}]`, `[{"filename":"a-1.0.tar.gz"}]`
	got := servicetest.Filter(t, pypi.Format{}, `{"urls":`+young+`,"releases":{"0.9":`+old+`,"1.0.0":`+young+`}}`, "", map[string]registry.Mark{"1.0.0": registry.Hidden})
	if want := `{"urls":[],"releases":{"0.9":` + old + `}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
