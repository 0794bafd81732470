package pack

import (
	"fmt"

	"drawbar/internal/flow"
)

// The limits. An error for passing one wraps [flow.ErrTooLarge].
const (
	// MaxObjects is the most entries in a pack.
	MaxObjects = 5_000_000
	// MaxCommitSize is the most bytes in one commit.
	MaxCommitSize = 1 << 20
	// MaxKept is the most bytes that a graph holds. It also bounds chains of
	// deltas, since each link is kept whole.
	MaxKept = 32 << 20
	// A pack may inflate to FreeInflation bytes and MaxRatio times its own size.
	FreeInflation = 256 << 20
	MaxRatio      = 32
	// MaxSteps is the most links from commit to parent that all walks of a graph follow.
	MaxSteps = 1_000_000
)

const (
	// keepingCost is charged for each object kept, for its place in the maps.
	keepingCost = 256
	parentCost  = 16
	// maxSpare is the room for deltas that wait for a base and do not resemble commits.
	maxSpare = 4 << 20
)

var (
	errObjects    = tooLarge("%d objects", MaxObjects)
	errCommitSize = tooLarge("%d MiB for one commit", MaxCommitSize>>20)
	errKept       = tooLarge("%d MiB of commits", MaxKept>>20)
	errInflation  = tooLarge("%d MiB plus %d times its size, once inflated", FreeInflation>>20, MaxRatio)
	errSteps      = tooLarge("%d steps through its history", MaxSteps)
)

func tooLarge(limit string, args ...any) error {
	return fmt.Errorf("the pack is %w: the limit is %s", flow.ErrTooLarge, fmt.Sprintf(limit, args...))
}
