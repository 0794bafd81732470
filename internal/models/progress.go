package models

import (
	"sync"
	"time"
)

// A Stage is what a pull is doing.
type Stage string

// The stages. While Waiting, the bytes are those of the pull that is waited for.
const (
	Waiting     Stage = "waiting for another pull"
	Downloading Stage = "downloading"
	Unpacking   Stage = "unpacking"
)

// Progress is how far one name has come. It is reported at each new stage, and a few times a second.
type Progress struct {
	Name        Name
	Stage       Stage
	Done, Total int64 // bytes of its downloads
}

const reportEvery = 200 * time.Millisecond

// downloaded looks at the disk, so it also sees the work of another process.
func (s *Store) downloaded(o *order) (done, total int64) {
	for _, d := range o.downloads {
		done, total = done+min(fileSize(s.partFile(o, d)), d.Size), total+d.Size
	}
	return done, total
}

type meter struct {
	stages chan Stage
	ended  sync.WaitGroup
}

func (s *Store) startMeter(o *order, report func(Progress)) *meter {
	m := &meter{stages: make(chan Stage)}
	m.ended.Go(func() {
		now, ticks := Progress{Name: o.name}, time.Tick(reportEvery)
		for open := true; open; {
			select {
			case now.Stage, open = <-m.stages:
			case <-ticks:
			}
			before := now.Done
			// Finished downloads are moved away, by this pull or the one that it waits for.
			switch now.Done, now.Total = s.downloaded(o); now.Stage {
			case Unpacking:
				now.Done = now.Total
			case Waiting:
				now.Done = max(now.Done, before)
			}
			if now.Stage != "" && report != nil {
				report(now)
			}
		}
	})
	return m
}

func (m *meter) set(stage Stage) { m.stages <- stage }

func (m *meter) stop() {
	close(m.stages)
	m.ended.Wait()
}
