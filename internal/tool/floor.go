package tool

import (
	"slices"

	"drawbar/internal/flow"
)

// A Floor is what the system-wide settings say about tools and paths. No entry of the user's takes from it.
type Floor struct {
	Rules
	KeepShipped bool // the shipped labels and secret files are part of it
}

func (f *Floor) raise(name string, profile Profile) Profile {
	if f == nil {
		return profile
	}
	least := f.Of(name)
	if least.Mode == Deny || least.Mode == Ask && profile.Mode != Deny {
		profile.Mode = least.Mode
	}
	if f.KeepShipped || slices.ContainsFunc(f.naming(name), func(e *Entry) bool { return e.Labels != nil }) {
		profile.Labels |= least.Labels
	}
	if least.Quarantine != nil {
		profile.Quarantine = least.Quarantine
	}
	return profile
}

// Doubts reports whether a user's "allow" is not enough for a call that the Rule of Two cannot be checked for.
func (f *Floor) Doubts(name string) bool {
	return f != nil && f.KeepShipped && f.Of(name).Mode != Allow
}

func (f *Floor) labelsOf(file string) flow.Labels {
	if f == nil {
		return 0
	}
	return f.listed(file, f.KeepShipped && isSecretFile(file))
}
