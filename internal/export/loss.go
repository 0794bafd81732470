package export

import "fmt"

// The reasons for a loss. They are part of the export.
const (
	lossRetention = "retention"
	lossRemoved   = "removed"
	lossDamaged   = "damaged"
	lossRefused   = "refused"
	lossRejected  = "rejected"
)

// A loss is events that the collector will never get.
type loss struct {
	reason      string
	first, last int64 // they lie among these ids
	count       int64 // at most
	runID       string
	detail      string // the collector's own words
}

func (l *loss) String() string {
	switch l.reason {
	case lossRetention:
		return fmt.Sprintf("events %d to %d were deleted by retention before they could be exported", l.first, l.last)
	case lossRemoved:
		return fmt.Sprintf("run %s was not exported in full: the record no longer has it", l.runID)
	case lossDamaged:
		return fmt.Sprintf("event %d is damaged, and was not exported", l.first)
	case lossRefused:
		return fmt.Sprintf("event %d was not exported: %s", l.first, l.detail)
	}
	return fmt.Sprintf("the collector rejected %d of events %d to %d: %s", l.count, l.first, l.last, l.detail)
}
