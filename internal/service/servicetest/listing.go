package servicetest

import (
	"bytes"
	"net/http"
	"slices"
	"testing"

	"drawbar/internal/flowtest"
	"drawbar/internal/service/registry"
)

// Filter returns a listing as the client named agent gets it. Marks are by version or by file.
func Filter(t testing.TB, format registry.Format, content, agent string, marks map[string]registry.Mark) string {
	t.Helper()
	listing, err := format.Parse(registry.Route{Kind: registry.Versions}, []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return string(edit(t, listing, []byte(content), agent, func(i int) registry.Mark {
		return max(marks[listing.Releases[i].Version], marks[listing.Releases[i].File])
	}))
}

func edit(t testing.TB, listing *registry.Listing, content []byte, agent string, mark func(i int) registry.Mark) []byte {
	t.Helper()
	veil := registry.Veil{
		Request: flowtest.Request(t, http.MethodGet, "https://registry.example/", nil, "User-Agent", agent),
		Why:     func(int) string { return "too young" },
	}
	for i := range listing.Releases {
		veil.Marks = append(veil.Marks, mark(i))
	}
	return bytes.Join(registry.Apply(content, listing.Edit(veil)), nil)
}

// FuzzListing checks that an edited listing can still be read, and offers no version that was hidden.
func FuzzListing(f *testing.F, format registry.Format, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		f.Add([]byte(seed), uint8(0))
		f.Add([]byte(seed), uint8(1))
	}
	f.Fuzz(func(t *testing.T, content []byte, choice uint8) {
		for _, kind := range []registry.Kind{registry.Version, registry.Config} {
			_, _ = format.Parse(registry.Route{Kind: kind}, content)
		}
		route := registry.Route{Kind: registry.Versions}
		listing, err := format.Parse(route, content)
		if err != nil || listing.Edit == nil || len(listing.Releases) == 0 {
			return
		}
		if same := edit(t, listing, content, "", func(int) registry.Mark { return registry.Shown }); !bytes.Equal(same, content) {
			t.Fatalf("with nothing to hide it became %q", same)
		}
		young := listing.Releases[int(choice)%len(listing.Releases)].Version
		hidden := func(r registry.Release) bool { return r.Version == young }
		edited := edit(t, listing, content, "", func(i int) registry.Mark {
			if hidden(listing.Releases[i]) {
				return registry.Hidden
			}
			return registry.Shown
		})
		after, err := format.Parse(route, edited)
		if err != nil && bytes.HasPrefix(content, []byte("{")) || err == nil && young != "" && after.Edit != nil && slices.ContainsFunc(after.Releases, hidden) {
			t.Fatalf("without %q it became %q: %v", young, edited, err)
		}
	})
}

// Routes checks what each path below root asks for.
func Routes(t *testing.T, format registry.Format, root string, routes map[string]registry.Route) {
	t.Helper()
	for path, want := range routes {
		if got := format.Route(root, path); got != want {
			t.Errorf("%s is %+v, want %+v", path, got, want)
		}
		if got := format.Root(path); want.Name != "" && want.File == "" && (want.Kind != registry.Archive || format.Name() != "cargo") && got != root {
			t.Errorf("the index of %s is taken to be %q", path, got)
		}
	}
}
