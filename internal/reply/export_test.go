package reply

import "drawbar/internal/flow"

// LowerLimits spares a test hundreds of megabytes, which take minutes under the race detector.
func LowerLimits(of flow.ReplyReader) {
	r := of.(*reader)
	r.maxFrame, r.maxHeld = r.maxFrame>>8, r.maxHeld>>8
}
