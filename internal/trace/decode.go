package trace

import (
	"encoding/json"
	"errors"
	"fmt"
)

var errDamaged = errors.New("cannot be decoded")

// A DamagedError is about one stored event that cannot be decoded. A reader may go on after it.
type DamagedError struct {
	ID  int64
	err error
}

func (e *DamagedError) Error() string { return fmt.Sprintf("event %d %v", e.ID, e.err) }

func (e *DamagedError) Unwrap() error { return e.err }

func decodePayload(kind Kind, data []byte) (Payload, error) {
	switch kind {
	case KindRunStarted:
		return decodeAs[RunStarted](data)
	case KindRunEnded:
		return decodeAs[RunEnded](data)
	case KindSpanRead:
		return decodeAs[SpanRead](data)
	case KindFinding:
		return decodeAs[Finding](data)
	case KindDecision:
		return decodeAs[Decision](data)
	case KindRequestDone:
		return decodeAs[RequestDone](data)
	case KindNotice:
		return decodeAs[Notice](data)
	case KindToolCalled:
		return decodeAs[ToolCalled](data)
	case KindTainted:
		return decodeAs[Tainted](data)
	case KindApprovalRequired:
		return decodeAs[ApprovalRequired](data)
	case KindLead:
		return decodeAs[Lead](data)
	case KindBody:
		return decodeAs[Body](data)
	case KindPackageFetched:
		return decodeAs[PackageFetched](data)
	case KindPruned:
		return decodeAs[Pruned](data)
	}
	return Notice{Topic: ownTopic, Message: fmt.Sprintf("a newer Drawbar recorded %s: %s", kind, data)}, nil
}

func decodeAs[P Payload](data []byte) (Payload, error) {
	var payload P
	if err := json.Unmarshal(data, &payload); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return payload, nil
}
