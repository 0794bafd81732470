// Package registry holds what the kinds of package registry have in common. Each kind is a
// [Format], which says what a path asks for, and reads and edits the listings of versions.
package registry

import (
	"net/url"
	"time"

	"drawbar/internal/flow"
)

// A Format is one kind of registry. Root is always the path of an index, with no final slash.
type Format interface {
	flow.Service
	// Client reports whether r says that it comes from one of the format's own package managers.
	Client(r *flow.Request) bool
	// Claims reports whether a read has a shape that only such a registry serves.
	Claims(r *flow.Request) bool
	// Root guesses where the index is, for a path at a host of which nothing more is known.
	Root(path string) string
	// Route says what a read of the decoded, tidy path asks for.
	Route(root, path string) Route
	// Sources lists the listings that may date a release, best first. An empty version asks for all of them.
	Sources(root, name, version string) []Source
	// Accept returns the Accept header that gets the dates, in a form that the client still reads.
	Accept(clients string) string
	// Parse reads a listing. It fails rather than pass over a part that a client might use.
	Parse(route Route, content []byte) (*Listing, error)
}

// Kind is the sort of thing that a path asks for.
type Kind int

// The kinds.
const (
	Other    Kind = iota // anything else, which may hold any text
	Fixed                // a path in which the client chooses no text
	Metadata             // facts about a package that offer no version to choose from
	Versions             // a listing of a package's versions
	Version              // a listing of one version
	Config               // where the registry keeps its archives
	Archive              // a package's code
)

// Listed reports whether the reply is for [Format.Parse].
func (k Kind) Listed() bool { return k == Versions || k == Version || k == Config }

// A Route is what a path asks for.
type Route struct {
	Kind Kind
	// Name is the package's, in one spelling. It is "" for an archive whose path does not tell.
	Name, Version string
	File          string // set where one version has several archives
	Latest        bool   // it asks for whichever version is the newest
	Toolchain     bool   // it is the language's own release, which its client verifies
	Stock         bool   // package managers ask for this name by themselves
}

// A Source is a listing to fetch.
type Source struct{ Path, Accept string }

// A Release is one version, or one file of it.
type Release struct {
	Version, File string
	URL           string    // of its archive, as the listing spells it; may be relative or ""
	Published     time.Time // zero if the listing does not say
}

// A Listing is a registry's list of releases.
type Listing struct {
	Name     string // the registry's own spelling, if it gives one
	Releases []Release
	Base     string // what relative URLs start from, if not the listing's own address
	// Edit returns the changes that veil asks for. Whatever else the listing holds stays as it is.
	Edit func(veil Veil) []Edit
	// Wanted, if set, names the releases to date next, one request each, until it names none.
	Wanted func(marks []Mark, tried []bool) []int
	// Newest returns the version that stands in for a hidden latest one, or "".
	Newest func(marks []Mark, latest string) string
	// Downloads and API are what a [Config] says. Downloads is nil for an address that is not an archive's.
	Downloads    func(*url.URL) *Route
	DownloadHost flow.Target
	API          *url.URL
}

// A Mark is what becomes of a release in a listing.
type Mark int

// The marks.
const (
	Shown  Mark = iota
	Pinned      // stays for the lockfile that names it, but is nobody's latest
	Hidden
)

// A Veil says which releases a client is not to choose.
type Veil struct {
	Marks   []Mark // one for each release
	Why     func(release int) string
	Request *flow.Request
}

// ParseTime reads a registry's date. One that is not a date, or is a stand-in for none, is zero.
func ParseTime(text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05", text) // Python's indexes may leave out that it is UTC
	}
	if err != nil || t.Unix() <= 0 {
		return time.Time{}
	}
	return t
}
