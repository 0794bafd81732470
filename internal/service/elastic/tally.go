package elastic

import (
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/plain"
	"drawbar/internal/service/call"
)

// A verb is what an action does, from worst to mildest.
type verb int

const (
	deleting verb = iota
	maybeDeleting
	updating
	indexing
	creating
)

var (
	verbs     = map[string]verb{"delete": deleting, "update": updating, "index": indexing, "create": creating}
	verbWords = [...]string{"delete", "update or delete by script", "update", "index", "create"}
)

// How many indices are named for each verb.
const maxIndices = 5

// A tally counts documents by verb and index.
type tally [len(verbWords)]struct {
	documents int
	indices   []string
	more      bool
}

func (t *tally) add(verb verb, index string) {
	count := &t[verb]
	count.documents++
	switch {
	case slices.Contains(count.indices, index):
	case len(count.indices) < maxIndices:
		count.indices = append(count.indices, index)
	default:
		count.more = true
	}
}

func (t *tally) String() string {
	var parts []string
	for verb, count := range t {
		if count.documents == 0 {
			continue
		}
		var names []string
		for _, index := range count.indices {
			if index == "" {
				names = append(names, "the path's index")
			} else {
				names = append(names, call.Word(plain.Clip(index, maxNames)))
			}
		}
		part := fmt.Sprintf("%s %d document", verbWords[verb], count.documents)
		if count.documents > 1 {
			part += "s"
		}
		if part += " in " + strings.Join(names, ", "); count.more {
			part += " and other indices"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}
