package pack

import "slices"

// A Graph holds the commits of one pack. It is not safe for concurrent use.
type Graph struct {
	format   Format
	tips     map[ID]bool
	commits  map[ID]*Commit
	byOffset map[int64]*object
	waiting  map[ID][]*object // deltas, by the id of a base that has not been seen

	kept, spare, steps int
}

// An object is a commit, or a delta that may turn out to be one.
type object struct {
	commit   *Commit
	delta    delta
	likely   bool      // to be a commit
	children []*object // deltas that name it by offset, and wait for it
}

// NewGraph returns an empty graph. Tips are commits outside the pack that its
// deltas may build on, such as the old ids of a push.
func NewGraph(format Format, tips []ID) *Graph {
	g := &Graph{
		format: format, tips: map[ID]bool{}, commits: map[ID]*Commit{},
		byOffset: map[int64]*object{}, waiting: map[ID][]*object{},
	}
	for _, id := range tips {
		g.tips[id] = true
	}
	return g
}

// Commit returns the commit that id names, or nil.
func (g *Graph) Commit(id ID) *Commit { return g.commits[id] }

// Read adds the commits of a pack. Git usually writes them first, so enough,
// unless nil, is asked at the first tree or blob whether to stop there.
// After an error the graph holds what came before it.
func (g *Graph) Read(r *Reader, enough func() bool) error {
	return r.each(func(e entry) (bool, error) {
		if enough != nil && (e.kind == typeTree || e.kind == typeBlob) {
			if enough() {
				return true, nil
			}
			enough = nil
		}
		return false, g.add(r, e)
	})
}

// Skim is [Graph.Read] for at most limit entries, and no further than the first tree or blob.
func (g *Graph) Skim(r *Reader, limit int) error {
	return r.each(func(e entry) (bool, error) {
		if e.kind == typeTree || e.kind == typeBlob {
			return true, nil
		}
		limit--
		return limit <= 0, g.add(r, e)
	})
}

func (g *Graph) add(r *Reader, e entry) error {
	var base *object
	if e.kind == typeOfsDelta {
		base = g.byOffset[e.baseOffset]
	} else if commit := g.commits[e.baseID]; commit != nil {
		base = &object{commit: commit}
	}
	isCommit := e.kind == typeCommit || base != nil && base.commit != nil
	if isCommit && e.size > MaxCommitSize {
		return errCommitSize
	}
	keep := isCommit || (base != nil || e.kind == typeRefDelta) && e.size <= MaxCommitSize
	content, err := r.inflate(e, keep)
	if err != nil || !keep {
		return err
	}

	o := &object{}
	if e.kind != typeCommit {
		if o.delta, err = parseDelta(content); err != nil {
			return err
		}
		if !isCommit {
			return g.await(o, e, base)
		}
		if content, err = o.delta.apply(base.commit.data); err != nil {
			return err
		}
	}
	g.byOffset[e.offset] = o
	if err := g.keep(o, content); err != nil {
		return err
	}
	return g.resolve(o)
}

// await keeps a delta until its base is known. Most such deltas are of files
// that the server has; those are dropped once the spare room is full.
func (g *Graph) await(o *object, e entry, base *object) error {
	if max(o.delta.baseSize, o.delta.resultSize) > MaxCommitSize {
		return nil
	}
	if base != nil {
		o.likely = base.likely
	} else {
		o.likely = g.tips[e.baseID] || o.delta.resemblesCommit(g.format)
	}
	switch cost := int(e.size) + keepingCost; {
	case o.likely:
		if g.kept += cost; g.kept > MaxKept {
			return errKept
		}
	case g.spare+cost <= maxSpare:
		g.spare += cost
	default:
		return nil
	}
	g.byOffset[e.offset] = o
	if base != nil {
		base.children = append(base.children, o)
	} else {
		g.waiting[e.baseID] = append(g.waiting[e.baseID], o)
	}
	return nil
}

func (g *Graph) keep(o *object, content []byte) error {
	commit, err := parseCommit(g.format, content)
	if err != nil {
		return err
	}
	if g.kept += len(content) + keepingCost + parentCost*cap(commit.Parents); g.kept > MaxKept {
		return errKept
	}
	o.commit, o.delta, g.commits[commit.ID] = commit, delta{}, commit
	return nil
}

// resolve builds every delta that waits, directly or not, for a commit.
func (g *Graph) resolve(root *object) error {
	for bases := []*object{root}; len(bases) > 0; bases = bases[1:] {
		base := bases[0]
		deltas := slices.Concat(base.children, g.waiting[base.commit.ID])
		base.children = nil
		delete(g.waiting, base.commit.ID)
		for _, o := range deltas {
			content, err := o.delta.apply(base.commit.data)
			if err != nil {
				return err
			}
			if err := g.keep(o, content); err != nil {
				return err
			}
			bases = append(bases, o)
		}
	}
	return nil
}

// MissingBases lists, in order, the objects outside the pack that some of its
// commits seem to be deltas against.
func (g *Graph) MissingBases() []ID {
	var ids []ID
	for id, deltas := range g.waiting {
		if slices.ContainsFunc(deltas, func(o *object) bool { return o.likely }) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// Supply builds the deltas that wait for base, which does not itself join the graph.
func (g *Graph) Supply(base *Commit) error { return g.resolve(&object{commit: base}) }

// Forget drops the deltas that wait for id, once it is known not to be a commit.
func (g *Graph) Forget(id ID) { delete(g.waiting, id) }
