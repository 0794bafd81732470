package catalog

import (
	"slices"
	"strings"
)

// Operations returns all of a's operations, by name.
func (a *API) Operations() []*Operation {
	var all []*Operation
	for _, op := range a.content().byName {
		all = append(all, op)
	}
	slices.SortFunc(all, func(a, b *Operation) int { return strings.Compare(a.Name, b.Name) })
	return all
}
