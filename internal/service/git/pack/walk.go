package pack

// A History is what a walk through a graph found. Every commit in it is the
// start, or an ancestor of the start.
type History struct {
	Reached  bool      // the goal is the start or one of its ancestors
	Commits  []*Commit // nearest first, without the goal
	Boundary []ID      // where the walk left the graph, other than at the goal
}

// Walk follows parents from start, but not past goal, nor past a shallow commit:
// a server that accepts one forgets its parents.
func (g *Graph) Walk(start, goal ID, shallow map[ID]bool) (History, error) {
	var history History
	seen := map[ID]bool{start: true}
	for queue := []ID{start}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		commit := g.commits[id]
		switch {
		case id == goal:
			history.Reached = true
			continue
		case commit == nil:
			history.Boundary = append(history.Boundary, id)
			continue
		}
		history.Commits = append(history.Commits, commit)
		if shallow[id] {
			continue
		}
		if g.steps += len(commit.Parents); g.steps > MaxSteps {
			return History{}, errSteps
		}
		for _, parent := range commit.Parents {
			if !seen[parent] {
				seen[parent] = true
				queue = append(queue, parent)
			}
		}
	}
	return history, nil
}

// FirstParents returns up to limit commits, from start along first parents.
func (g *Graph) FirstParents(start ID, limit int) []*Commit {
	var line []*Commit
	for commit := g.commits[start]; commit != nil && len(line) < limit; commit = g.commits[commit.Parents[0]] {
		line = append(line, commit)
		if len(commit.Parents) == 0 {
			break
		}
	}
	return line
}
