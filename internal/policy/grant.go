package policy

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"drawbar/internal/flow"
)

// A Grant is a person's standing yes. It ends with the run, at the latest.
type Grant struct {
	ID        string    `json:"id"`
	Covers    string    `json:"covers"` // may hold outside text
	Given     time.Time `json:"given"`
	Until     time.Time `json:"until,omitzero"` // zero for the rest of the run
	Suspended bool      `json:"suspended"`      // the model has read flagged text since

	by    flow.Person
	peril peril // what the person knew
}

func (g Grant) liveAt(now time.Time) bool { return g.Until.IsZero() || now.Before(g.Until) }

// Grants lists those that have not run out, oldest first.
func (s *State) Grants(now time.Time) []Grant {
	s.tidy(now)
	return slices.SortedFunc(maps.Values(s.grants), func(a, b Grant) int {
		return cmp.Or(a.Given.Compare(b.Given), cmp.Compare(a.ID, b.ID))
	})
}

// Revoke ends the grant with the given id, and returns it.
func (s *State) Revoke(id string) (Grant, bool) {
	for k, grant := range s.grants {
		if grant.ID == id {
			delete(s.grants, k)
			return grant, true
		}
	}
	return Grant{}, false
}
