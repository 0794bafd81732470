package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"drawbar/internal/flow"
	"drawbar/internal/statefile"
)

// A Queue is the runs that are not yet wholly sent, and how far sending has got. Each
// settings file has its own, so that no run goes to a collector that another file names.
//
//	cursor.json  written by whoever holds the lock
//	runs/ID      a run's ticket: without one, nothing of the run is sent
//	live/ID      locked while the run can still record
type Queue struct{ dir string }

// QueueIn returns the queue of a settings file, given by its absolute path or as "" for the usual one.
func QueueIn(stateDir, settingsFile string) Queue {
	name := "default"
	if settingsFile != "" {
		name = flow.DigestOf(settingsFile).String()[:16]
	}
	return Queue{filepath.Join(stateDir, "export", name)}
}

// A Place is where a run works.
type Place struct {
	Workspace string `json:"workspace"`
	Dir       string `json:"dir,omitempty"` // in which it started
}

// A Privacy reports whether a place is private now. After an error nothing is sent, and nothing dropped.
type Privacy func(Place) (bool, error)

type ticket struct {
	Place
	After int64 `json:"after"` // the run's events have higher ids
}

func (q Queue) path(names ...string) string { return filepath.Join(q.dir, filepath.Join(names...)) }

func (q Queue) add(runID string, t ticket) (release func(), err error) {
	if release, err = statefile.Lock(q.path("live", runID)); err != nil {
		return nil, err
	}
	if err := writeJSON(q.path("runs", runID), t); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (q Queue) has(runID string) bool {
	_, err := os.Stat(q.path("runs", runID))
	return !errors.Is(err, fs.ErrNotExist)
}

// over reports whether the run has ended, or was killed.
func (q Queue) over(runID string) bool {
	unlock, err := statefile.TryLock(q.path("live", runID))
	if err == nil {
		unlock()
	}
	return err == nil
}

func (q Queue) remove(runID string) error {
	return errors.Join(os.RemoveAll(q.path("runs", runID)), os.RemoveAll(q.path("live", runID)))
}

func (q Queue) tickets() (map[string]ticket, error) {
	entries, err := os.ReadDir(q.path("runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	tickets := map[string]ticket{}
	for _, entry := range entries {
		var t ticket
		path := q.path("runs", entry.Name())
		switch err := readJSON(path, &t); {
		case strings.HasPrefix(entry.Name(), "."), errors.Is(err, fs.ErrNotExist): // being made, or just removed
		case err != nil:
			return nil, fmt.Errorf("read %s: %w\nhint: delete that file to go on without its run", path, err)
		default:
			tickets[entry.Name()] = t
		}
	}
	return tickets, nil
}

// DropPrivate takes the runs of every place that is private now out of the queue, for good.
func (q Queue) DropPrivate(private Privacy) error {
	_, err := q.public(private)
	return err
}

func (q Queue) public(private Privacy) (map[string]ticket, error) {
	tickets, err := q.tickets()
	isPrivate := map[Place]bool{}
	for runID, t := range tickets {
		drop, known := isPrivate[t.Place]
		if !known {
			var failure error
			if drop, failure = private(t.Place); err == nil {
				err = failure
			}
			isPrivate[t.Place] = drop
		}
		if drop {
			delete(tickets, runID)
			err = errors.Join(err, q.remove(runID))
		}
	}
	return tickets, err
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return statefile.Write(path, content)
}
