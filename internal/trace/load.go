package trace

const (
	// Bodies have a limit of their own, so that they cannot crowd out other events.
	maxQueuedBytes     = 32 << 20
	maxQueuedBodyBytes = 4 * MaxBody
	eventOverhead      = 256 // bytes of an event in memory, besides its text
)

// A load is the memory that queued events take.
type load struct{ bytes, bodyBytes int }

// take adds an event, if there is room for it.
func (l *load) take(size int, e Event) bool {
	used, limit := &l.bytes, maxQueuedBytes
	if e.Payload.Kind() == KindBody {
		used, limit = &l.bodyBytes, maxQueuedBodyBytes
	}
	if *used+size > limit {
		return false
	}
	*used += size
	return true
}

func sizeOf(e Event) int {
	size := eventOverhead
	e.Payload.edited(func(text string, _ int) string {
		size += len(text)
		return text
	})
	return size
}
