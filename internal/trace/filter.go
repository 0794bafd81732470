package trace

import (
	"slices"
	"strings"
	"time"
)

// A Filter picks the events that meet all of its conditions. The zero value picks all but bodies.
type Filter struct {
	RunID   string // a whole id
	Request uint64 // of that run
	Kinds   []Kind
	Bodies  bool     // bodies too; so does naming [KindBody]
	Views   View     // in any of these
	Logged  bool     // only the events that have a [LogLine]
	Tags    []string // only log lines with one of these as their [Tag]
	Host    string   // "example.com" on any port, "example.com:8443" or "*.example.com"
	Since   time.Time

	After, Before int64 // event ids, themselves left out; 0 for no bound
	Last          int   // if above 0, only so many of the latest that match
	Limit         int   // if above 0, only so many of the earliest
}

// A View is a set of the questions that an event answers. The values are stored.
type View int64

// The views.
const (
	ViewRead    View = 1 << iota // what went to the model, and what was downloaded
	ViewCalled                   // every tool call and request, with the decisions on them
	ViewSent                     // what left the machine, and who allowed it
	ViewFlagged                  // flagged text, and what was decided about it
	ViewBlocked                  // what was refused or withheld
)

func (v View) when(condition bool) View {
	if condition {
		return v
	}
	return 0
}

func viewsOf(payload Payload) View {
	switch p := payload.(type) {
	case SpanRead, PackageFetched:
		return ViewRead
	case Finding:
		return ViewRead | ViewFlagged.when(p.Flagged)
	case Tainted:
		return ViewRead.when(p.Label != "outward") | ViewSent.when(p.Label == "outward")
	case Body:
		return ViewRead.when(p.Direction != BodySent) | ViewSent.when(p.Direction == BodySent)
	case RequestDone:
		return ViewCalled | ViewSent.when(!p.Refused) | ViewBlocked.when(p.Refused || p.Stopped)
	case ToolCalled:
		return ViewCalled | ViewSent.when(len(p.Destinations) > 0 || slices.Contains(p.Labels, "outward"))
	case Decision:
		return ViewCalled | ViewSent.when(p.Outcome == Allow) | ViewBlocked.when(p.Outcome != Allow) | ViewFlagged.when(p.Cause == CauseDetection)
	case ApprovalRequired, Lead:
		return ViewCalled
	}
	return 0
}

func hostOf(payload Payload) string {
	switch p := payload.(type) {
	case RequestDone:
		return p.Host
	case Decision:
		return p.Host
	case Finding:
		return p.Host
	case Body:
		return p.Host
	case PackageFetched:
		return p.Host
	}
	return ""
}

// A clause is the part of a query from FROM to the end of WHERE.
type clause struct {
	text string
	args []any
}

func (c *clause) and(condition string, args ...any) {
	c.text, c.args = c.text+" AND ("+condition+")", append(c.args, args...)
}

func andIn[T ~string](c *clause, column string, values []T) {
	if len(values) == 0 {
		return
	}
	c.and(column + " IN (?" + strings.Repeat(", ?", len(values)-1) + ")")
	for _, value := range values {
		c.args = append(c.args, string(value))
	}
}

func (f Filter) logOnly() bool { return f.Logged || len(f.Tags) > 0 }

// clause lacks its last two arguments: the id to start after, and the id to end at.
func (f Filter) clause() clause {
	c := clause{text: ` FROM events WHERE TRUE`}
	if f.logOnly() {
		// The index holds all that the log is filtered by, so a line that does not match costs little.
		c.text = ` FROM events INDEXED BY events_log WHERE logged`
	} else if !f.Bodies && !slices.Contains(f.Kinds, KindBody) {
		c.and(`kind != ?`, string(KindBody))
	}
	if f.RunID != "" {
		c.and(`run_id = ?`, f.RunID)
	}
	if f.Request != 0 {
		c.and(`request = ?`, int64(f.Request))
	}
	andIn(&c, "kind", f.Kinds)
	andIn(&c, "tag", f.Tags)
	if f.Views != 0 {
		c.and(`views & ?`, int64(f.Views))
	}
	if !f.Since.IsZero() {
		// Nanoseconds hold only the years 1678 to 2262.
		c.and(`time >= ?`, int64(f.Since.Sub(time.Unix(0, 0))))
	}
	if f.Host != "" {
		f.andHost(&c)
	}
	c.and(`id > ? AND id <= ?`)
	return c
}

var globEscaper = strings.NewReplacer("[", "[[]", "?", "[?]", "*", "[*]")

func (f Filter) andHost(c *clause) {
	host := strings.ToLower(f.Host)
	exact := strings.TrimSuffix(host, ":443") // as it is recorded
	condition, args := `host = ? OR host BETWEEN ? AND ?`, []any{exact, host + ":", host + ";"}
	if domain, wild := strings.CutPrefix(host, "*."); wild {
		pattern := "*." + globEscaper.Replace(domain)
		condition, args = `host GLOB ? OR host GLOB ?`, []any{strings.TrimSuffix(pattern, ":443"), pattern + ":*"}
	}
	if !f.logOnly() {
		// A tool call has destinations instead, and of an address the part after "@" counts.
		condition += ` OR kind = '` + string(KindToolCalled) + `' AND EXISTS (SELECT 1 FROM
			(SELECT lower(substr(value, instr(value, '@') + 1)) AS host FROM json_each(data, '$.destinations')) WHERE ` + condition + `)`
		args = append(args, args...)
	}
	c.and(condition, args...)
}
