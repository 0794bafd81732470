package call

import (
	"net/http"

	"drawbar/internal/flow"
)

// A Verdict is an effect, with the reason if the route alone does not show it.
// The zero value is destructive.
type Verdict struct {
	Effect flow.Effect
	Note   string
	Unread error
}

// Destroys is the verdict on a call whose note says what is lost.
func Destroys(note string) Verdict { return Verdict{Effect: flow.Destructive, Note: note} }

// Unread is the verdict on a call that may destroy, and could not be read.
func Unread(why error) Verdict { return Verdict{Effect: flow.Destructive, Unread: why} }

// Writes is the verdict on an ordinary change.
func Writes() Verdict { return Verdict{Effect: flow.Write} }

// Annotate returns summary with the verdict's note, if it has one.
func (v Verdict) Annotate(summary string) string {
	if v.Note == "" {
		return summary
	}
	return summary + " (" + v.Note + ")"
}

// A Table lists the routes whose effect is not their method's.
type Table struct {
	ActingGets   Routes // writes
	ReadingPosts Routes
	// Unlinks are DELETEs that undo a link or a switch, which one call puts back.
	Unlinks Routes
	// Changes judge a POST, PUT or PATCH alike, since servers take one for another.
	Changes []Rule
	Deletes []Rule
	// SecretValues are where a parameter named "value" may be a secret.
	SecretValues Routes
}

// A Rule gives the verdict on the calls to a route.
type Rule struct {
	Route Route
	Judge Judge
}

// A Judge may read the request's body.
type Judge func(*flow.Request) Verdict

// Always judges every call destructive. The note may be empty.
func Always(note string) Judge { return func(*flow.Request) Verdict { return Destroys(note) } }

// ByParams judges a call destructive if loss finds in its parameters something to note, else a write.
func ByParams(loss func(Params) string) Judge {
	return func(r *flow.Request) Verdict {
		params, err := ReadParams(r)
		if err != nil {
			return Unread(err)
		}
		if note := loss(params); note != "" {
			return Destroys(note)
		}
		return Writes()
	}
}

// WhenOn judges a call destructive if a switch among its parameters may be on, else a write.
func WhenOn(name, note string) Judge {
	return ByParams(func(params Params) string {
		if params.On(name) {
			return note
		}
		return ""
	})
}

func (t *Table) classify(r *flow.Request, method string, path []string) Verdict {
	effect, rules := ByMethod(method), t.Changes
	switch {
	case effect == flow.Read && method != http.MethodOptions && t.ActingGets.Match(path):
		return Writes()
	case effect == flow.Read, method == http.MethodPost && t.ReadingPosts.Match(path):
		return Verdict{Effect: flow.Read}
	case effect == flow.Destructive && t.Unlinks.Match(path):
		return Writes()
	case effect == flow.Destructive:
		rules = t.Deletes
	}
	for _, rule := range rules {
		if rule.Route.Match(path) {
			return rule.Judge(r)
		}
	}
	return Verdict{Effect: effect}
}
