package trace

import (
	"fmt"
	"io"
	"strings"
	"time"

	"drawbar/internal/plain"
)

const commandWidth = 60

// WriteRuns writes a table of runs for a person.
func WriteRuns(w io.Writer, runs []Run) error {
	var b strings.Builder
	const row = "%-22s  %-16s  %-6s %8v %8v %7v %7v  %s\n"
	fmt.Fprintf(&b, row, "Run", "Started", "Status", "Requests", "Sent", "Flagged", "Blocked", "Command")
	for _, r := range runs {
		status := "no end"
		if r.Status != nil {
			status = fmt.Sprint(*r.Status)
		}
		command := field(r.Mode)
		if len(r.Command) > 0 {
			command = plain.Clip(joinFields(r.Command, " "), commandWidth)
		}
		fmt.Fprintf(&b, row, field(r.ID), r.Started.Format("2006-01-02 15:04"), status, r.Requests, size(r.Sent), r.Flagged, r.Blocked,
			command+pair("workspace", r.Workspace))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// TrimNote says that the start of the run is gone, or returns "".
func (r *Run) TrimNote() string {
	if !r.Trimmed {
		return ""
	}
	return fmt.Sprintf("Retention has deleted the first events of run %s, which began on %s as: %s\n",
		field(r.ID), r.Started.Format(time.DateTime), startText(r.RunStarted))
}

// String words the report for a person.
func (r Report) String() string {
	if r.Break != nil {
		return "The record is not whole: " + r.Break.Message + "\n"
	}
	text := "The record is whole: " + plain.Count(r.Events, "event") + ".\n"
	if r.PrunedThrough > 0 {
		text += fmt.Sprintf("Retention has deleted the events up to %d.\n", r.PrunedThrough)
	}
	if r.Upgraded > 0 {
		text += "The chain vouches for the first " + plain.Count(r.Upgraded, "event") + " only since the upgrade.\n"
	}
	return text + "head: " + r.Head.String() + "\n"
}
