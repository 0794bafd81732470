package trace

// KindPruned is the kind of the one event that belongs to no run.
const KindPruned Kind = "pruned"

// Pruned says that retention deleted every event up to an id.
type Pruned struct {
	Reason      string `json:"reason"` // "age" or "size"
	Through     int64  `json:"through_id"`
	ThroughHash string `json:"through_hash"`
}

// Kind implements [Payload].
func (Pruned) Kind() Kind { return KindPruned }
