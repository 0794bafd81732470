package git

import (
	"fmt"
	"slices"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/service/git/pack"
)

// An update is what a push does to one ref. The server applies it only if the
// ref is at the old id, so a false old id gains the client nothing.
type update struct {
	*push
	command
	detailed bool
	history  pack.History
}

func (u *update) judge() flow.Operation {
	_, name := refNames(u.ref)
	place := name + " in " + u.repo.name
	switch {
	case u.new.IsZero(): // first, since zero to zero deletes too
		return u.operation(flow.Destructive, "delete "+place)
	case u.needsProof():
		return u.judgeHistory()
	case u.old == u.new:
		return u.operation(flow.Write, "leave "+place+" as it is")
	case !u.old.IsZero():
		return u.operation(flow.Destructive, "move "+place+" from "+u.old.Short()+" to "+u.new.Short())
	}
	u.history.Commits = u.graph.FirstParents(u.new, maxListed)
	if u.forcesReview() {
		return u.operation(flow.Destructive, "force-push to "+place)
	}
	return u.operation(flow.Write, "create "+place)
}

// forcesReview recognises the AGit flow of Gitea and Forgejo, where what looks
// like a new ref replaces the commits of a pull request.
func (u *update) forcesReview() bool {
	return strings.HasPrefix(u.ref, "refs/for/") && slices.ContainsFunc(u.options, func(option string) bool {
		name, value, _ := strings.Cut(option, "=")
		return name == "force-push" && value != "false"
	})
}

// judgeHistory proves a fast-forward from the pack, or else sets out to ask the server.
func (u *update) judgeHistory() flow.Operation {
	if op, settled := u.walk(); settled {
		return op
	}
	if u.probed++; u.probed > maxProbed {
		return u.unproven()
	}
	if bases := u.graph.MissingBases(); len(bases) > 0 {
		return u.askForBases(bases)
	}
	return u.askForAncestry()
}

// walk reports false if the server may know more than the pack.
func (u *update) walk() (op flow.Operation, settled bool) {
	err := u.packErr
	if err == nil {
		u.history, err = u.graph.Walk(u.new, u.old, u.isShallow)
	}
	switch {
	case err != nil:
		op = u.unproven()
		op.Unread = fmt.Errorf("read the push: %w", err)
		return op, true
	case u.history.Reached:
		return u.operation(flow.Write, "push "+commitCount(len(u.history.Commits))+" to "+u.place()), true
	}
	return flow.Operation{}, false
}

func (u *update) unproven() flow.Operation {
	op := u.operation(flow.Destructive, "possible force-push to "+u.place())
	op.Detail += "\nNeither the push nor the server showed that the new commit descends from the old."
	return op
}

func (u *update) fastForward() flow.Operation {
	return u.operation(flow.Write, "fast-forward "+u.place()+" to "+u.new.Short())
}

// forced takes the commits that the ref would lose, if they could be counted.
func (u *update) forced(lost []*pack.Commit) flow.Operation {
	summary := "force-push to " + u.place()
	if len(lost) > 0 {
		summary += ", discarding " + commitCount(len(lost))
	}
	op := u.operation(flow.Destructive, summary)
	op.Detail += list("discards", lost, commitLine)
	return op
}

func (u *update) place() string {
	name, _ := refNames(u.ref)
	return name + " in " + u.repo.name
}

func (u *update) operation(effect flow.Effect, summary string) flow.Operation {
	op := u.repo.operation(effect, summary)
	op.Detail = "old " + string(u.old) + "\nnew " + string(u.new)
	if u.detailed {
		op.Detail += list("push options", u.options, shown) + list("sends", u.history.Commits, commitLine)
	}
	return op
}
