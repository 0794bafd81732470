package clickhouse

import (
	"errors"
	"slices"

	"drawbar/internal/lazy"
)

// Each name that starts with $ costs a search of all that follows.
const maxSearched = 4 * maxSQL

var insertWord = lazy.Regexp(`(?i)insert`)

// skipHeredoc skips $tag$…$tag$. If the tag does not come again there is no
// heredoc, and the server takes $tag$ for a name.
func (l *lexer) skipHeredoc() bool {
	if l.searched > maxSearched {
		l.err = errors.New("read the SQL: too many of its names start with $")
		return false
	}
	tag, closing := l.findHeredoc()
	end := closing + len(tag)
	if closing < 0 || end > l.horizon {
		l.searched += len(l.kept) - l.pos
		return false
	}
	name := tag[1 : len(tag)-1]
	if slices.ContainsFunc(name, func(c byte) bool { return !isWord(c) }) {
		return l.skipLooseHeredoc(end)
	}
	if len(name) > 0 {
		l.tagged = true
		if insertWord().Match(l.kept[l.pos:closing]) {
			l.insertsUpTo = end
		}
	}
	l.pos = end
	return true
}

func (l *lexer) findHeredoc() (tag []byte, closing int) {
	second := l.index(l.pos+1, []byte{'$'})
	if second < 0 {
		return nil, -1
	}
	tag = l.kept[l.pos : second+1]
	return tag, l.index(second+1, tag)
}

// skipLooseHeredoc handles a tag such as "$a, $", which only some servers take.
func (l *lexer) skipLooseHeredoc(end int) bool {
	if l.looseSeen = true; l.loose {
		l.pos = end
	} else {
		l.searched += end - l.pos
	}
	return l.loose
}

// others returns the readings that would split the text differently from the
// one that l has just finished.
func (l *lexer) others() []reading {
	var others []reading
	vary := func(differs bool, change func(*reading)) {
		if other := l.reading; differs {
			change(&other)
			others = append(others, other)
		}
	}
	vary(l.nested, func(r *reading) { r.flat = true })
	vary(l.looseSeen, func(r *reading) { r.loose = true })
	// Some servers have $ in names, and no heredocs.
	vary(l.tagged, func(r *reading) { r.horizon = 0 })
	// A server parses only the first max_query_size bytes, which the client can
	// set. That is fatal to all but an insert, whose rows may hold the closing tag.
	vary(l.insertsUpTo > 0, func(r *reading) { r.horizon = l.insertsUpTo - 1 })
	return others
}
