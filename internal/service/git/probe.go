package git

import (
	"errors"
	"io"
	"net/http"
	"slices"

	"drawbar/internal/flow"
	"drawbar/internal/service/git/pack"
	"drawbar/internal/service/git/pktline"
)

const (
	maxHaves  = 1024
	maxWants  = 256
	maxAnswer = 16 << 20
)

var errAnswer = tooLarge("the server's answer", "%d MiB", maxAnswer>>20)

// Servers that do not offer a filter, or version 2, fail the request; the next dialect is then tried.
var (
	forSmallAnswer = []dialect{version2, version0}
	forLargeAnswer = []dialect{version2Filtered, version2, version0}
)

// ask returns standing with a probe that fetches q. The first dialect to yield a
// pack leads to answered. If none does, the outcome is that of failed.
func (u *update) ask(standing flow.Operation, q query, dialects []dialect,
	answered func(*pack.Reader, dialect) flow.Operation, failed func() flow.Operation,
) flow.Operation {
	op := standing
	op.Probe = q.probe(u.url, dialects[0])
	op.Probe.Settle = func(status int, body io.Reader) flow.Operation {
		u.mu.Lock()
		defer u.mu.Unlock()
		if status == http.StatusUnauthorized {
			return standing // more tries could lock the account
		}
		if status == http.StatusOK {
			data := pktline.DataBand(&cappedReader{source: body, left: maxAnswer, err: errAnswer})
			if reader, err := pack.NewReader(data, u.format); err == nil {
				return answered(reader, dialects[0])
			}
		}
		if len(dialects) > 1 {
			return u.ask(standing, q, dialects[1:], answered, failed)
		}
		return failed()
	}
	return op
}

// askForBases fetches the commits that some of the pack's own are deltas against.
func (u *update) askForBases(bases []pack.ID) flow.Operation {
	bases = bases[:min(len(bases), maxWants)]
	q := query{format: u.format, wants: bases, tipsOnly: true}
	return u.ask(u.unproven(), q, forLargeAnswer, func(reader *pack.Reader, _ dialect) flow.Operation {
		fetched := pack.NewGraph(u.format, nil)
		err := fetched.Read(reader, func() bool {
			return !slices.ContainsFunc(bases, func(id pack.ID) bool { return fetched.Commit(id) == nil })
		})
		for _, id := range bases {
			if base := fetched.Commit(id); base != nil && u.packErr == nil {
				u.packErr = u.graph.Supply(base)
			} else if err == nil {
				u.graph.Forget(id)
			}
		}
		if op, settled := u.walk(); settled {
			return op
		}
		return u.askForAncestry()
	}, u.askForAncestry)
}

// askForAncestry fetches the old commit as a client that has the new one would.
// If the server has nothing to send, the new commit descends from the old.
// Otherwise it sends the commits that the ref would lose.
func (u *update) askForAncestry() flow.Operation {
	// The server may well have commits that the pack holds too. The push's shallow
	// lines stay out: they say "I have this", and the client could say so of the old commit.
	haves := slices.Clone(u.history.Boundary[:min(len(u.history.Boundary), maxHaves)])
	for _, commit := range u.history.Commits[:min(len(u.history.Commits), maxHaves-len(haves))] {
		haves = append(haves, commit.ID)
	}
	q := query{format: u.format, wants: []pack.ID{u.old}, haves: haves}
	complete := len(u.history.Boundary) <= maxHaves && len(u.graph.MissingBases()) == 0

	var answered func(*pack.Reader, dialect) flow.Operation
	answered = func(reader *pack.Reader, d dialect) flow.Operation {
		switch {
		case reader.Empty():
			return u.fastForward()
		case !complete:
			return u.unproven()
		}
		lost, err := u.lostCommits(reader)
		if errors.Is(err, flow.ErrTooLarge) && d != version2Filtered {
			uncounted := func() flow.Operation { return u.forced(nil) }
			return u.ask(uncounted(), q, []dialect{version2Filtered}, answered, uncounted)
		}
		return u.forced(lost)
	}
	dialects := forSmallAnswer
	if len(u.history.Boundary) == 0 {
		dialects = forLargeAnswer // the histories may share nothing
	}
	return u.ask(u.unproven(), q, dialects, answered, u.unproven)
}

// lostCommits returns the old commit and those of its ancestors that the answer
// holds and the new history does not, or none if the answer cannot be read whole.
func (u *update) lostCommits(reader *pack.Reader) ([]*pack.Commit, error) {
	fetched := pack.NewGraph(u.format, nil)
	if err := fetched.Read(reader, nil); err != nil {
		return nil, err
	}
	old, err := fetched.Walk(u.old, "", nil)
	kept := make(map[pack.ID]bool, len(u.history.Commits))
	for _, commit := range u.history.Commits {
		kept[commit.ID] = true
	}
	return slices.DeleteFunc(old.Commits, func(c *pack.Commit) bool { return kept[c.ID] }), err
}
