package trace

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
)

// insert writes all of events or none.
func (s *Store) insert(events []Event) error {
	// Encoding comes first, so that other processes do not wait for it.
	payloads := make([]string, len(events))
	for i, e := range events {
		data, err := json.Marshal(e.Payload)
		if err != nil {
			return err
		}
		payloads[i] = string(data)
	}
	return s.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare(`INSERT INTO events (run_id, time, kind, request, logged, data) VALUES (?, ?, ?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer func() { _ = insert.Close() }()
		for i, e := range events {
			if i == 0 || e.RunID != events[i-1].RunID {
				if _, err := tx.Exec(`INSERT OR IGNORE INTO runs (id, started) VALUES (?, ?)`, e.RunID, e.Time.UnixNano()); err != nil {
					return err
				}
			}
			_, err := insert.Exec(e.RunID, e.Time.UnixNano(), string(e.Payload.Kind()), int64(e.Request), logged(e.Payload), payloads[i])
			if err != nil {
				return err
			}
		}
		return nil
	})
}

var errDamaged = errors.New("cannot be decoded")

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
