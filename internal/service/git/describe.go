package git

import (
	"fmt"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/plain"
	"drawbar/internal/service/git/pack"
)

const (
	maxListed    = 10  // items of one list in an operation's detail
	maxShownText = 200 // characters of one item
)

// A repository is named by its path, without ".git".
type repository struct{ name, scope string }

func repositoryAt(target flow.Target, segments []string) repository {
	name := strings.TrimSuffix(strings.TrimSuffix(strings.Join(segments, "/"), ".git"), "/")
	if name == "" {
		return repository{name: target.String(), scope: "/"} // an empty scope would be the whole host
	}
	return repository{name: plain.Line(name), scope: strings.ToLower(name)}
}

func (repo repository) operation(effect flow.Effect, summary string) flow.Operation {
	return flow.Operation{Effect: effect, Summary: summary, Scope: repo.scope}
}

func (repo repository) unread(effect flow.Effect, summary string, cause error) flow.Operation {
	return flow.Operation{Effect: effect, Summary: summary, Scope: repo.scope, Unread: cause}
}

func requestLine(r *flow.Request) string { return plain.Line(r.Line()) }

func shown(text string) string { return plain.Line(plain.Clip(text, maxShownText)) }

// refNames returns a ref's name alone ("main") and with its kind ("branch main").
func refNames(ref string) (short, long string) {
	ref = plain.Line(ref)
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok && !strings.HasPrefix(name, "refs/") {
		return name, "branch " + name
	}
	if name, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		return "tag " + name, "tag " + name
	}
	return ref, ref
}

func commitCount(n int) string {
	if n == 1 {
		return "1 commit"
	}
	return fmt.Sprintf("%d commits", n)
}

// list returns a heading and its first items, each on a new line, or "" if there are none.
func list[T any](heading string, items []T, text func(T) string) string {
	if len(items) == 0 {
		return ""
	}
	lines := []string{"\n" + heading + ":"}
	for _, item := range items[:min(len(items), maxListed)] {
		lines = append(lines, text(item))
	}
	if len(items) > maxListed {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	return strings.Join(lines, "\n  ")
}

func commitLine(commit *pack.Commit) string { return commit.ID.Short() + " " + shown(commit.Subject()) }
