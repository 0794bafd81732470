package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"drawbar/internal/config"
	"drawbar/internal/flow"
)

// A Status says whether an entry can be used.
type Status string

// The statuses.
const (
	Installed Status = "installed"
	Available Status = "available" // not pulled, and not in use
	Missing   Status = "missing"   // in use or once pulled, but not there
	Partial   Status = "partial"   // being pulled, or left for a pull to resume
	Broken    Status = "broken"    // see Problem
)

// An Entry is the runtime or one model.
type Entry struct {
	Name    string         `json:"name"` // a [Name], or the path of the user's own
	Status  Status         `json:"status"`
	Version string         `json:"version,omitempty"`
	Size    int64          `json:"size"` // on the disk
	Path    string         `json:"path,omitempty"`
	UsedFor []flow.Surface `json:"used_for"`
	Problem string         `json:"problem,omitempty"`
}

// List returns the runtime, the built-in model, and each other model that is stored or that the settings name.
func (s *Store) List(settings config.Detect) ([]Entry, error) {
	plan, _ := s.Resolve(settings) // each entry finds its own problem
	names, err := s.stored()
	uses := map[Name][]flow.Surface{}
	for _, surface := range config.ModelSurfaces() {
		if _, used := plan.Folders[surface]; !used {
			continue
		}
		model, runtime := Name(settings.ModelFor(surface)), Name(settings.Runtime)
		if model == "" {
			model = Builtin
		}
		if runtime == "" {
			runtime = Runtime
		}
		uses[model], uses[runtime] = append(uses[model], surface), append(uses[runtime], surface)
		names = append(names, model, runtime)
	}
	var entries []Entry
	for _, name := range inOrder(append(names, Runtime, Builtin)) {
		entry := Entry{Name: string(name), UsedFor: append([]flow.Surface{}, uses[name]...)}
		if problem := s.describe(&entry, entry.Name == settings.Runtime); problem != nil {
			entry.Status, entry.Problem = Broken, problem.Error()
		}
		entries = append(entries, entry)
	}
	return entries, err
}

func (s *Store) describe(e *Entry, ownRuntime bool) (err error) {
	if filepath.IsAbs(e.Name) {
		if ownRuntime {
			e.Path, err = s.ownRuntime(e.Name)
			e.Size = fileSize(e.Path)
		} else if e.Path, err = s.ownFolder(e.Name); err == nil {
			e.Size = diskUse(e.Path + "/") // through a link
		}
		e.Status = Installed
		return err
	}
	name := Name(e.Name)
	r, err := s.receipt(name)
	if r != nil {
		e.Version = r.Version
	}
	started := diskUse(s.partial(name))
	switch e.Size = diskUse(s.home(name)) + started; {
	case err != nil:
		return err
	case s.present(name, r):
		e.Status, e.Path = Installed, s.folder(name, r)
		if name == Runtime {
			e.Path = filepath.Join(e.Path, s.release.library.Name)
		}
		return nil
	case started > 0:
		e.Status = Partial
	case r != nil || len(e.UsedFor) > 0:
		e.Status = Missing
	default:
		e.Status = Available
	}
	return s.obtainable(name)
}

// stored lists the names that take up room.
func (s *Store) stored() ([]Name, error) {
	var names []Name
	for _, dir := range []string{s.home(""), s.partial("")} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("list the models: %w", err)
		}
		for _, entry := range entries {
			text, _ := url.PathUnescape(entry.Name())
			if name, err := ParseName(text); err == nil && diskUse(filepath.Join(dir, entry.Name())) > 0 {
				names = append(names, name)
			}
		}
	}
	return names, nil
}

// Remove deletes name with its pin and any unfinished download, and returns the bytes that this frees.
func (s *Store) Remove(name Name) (int64, error) {
	freed, err := s.remove(name)
	if err != nil {
		return 0, fmt.Errorf("remove %s: %w", name, err)
	}
	return freed, nil
}

func (s *Store) remove(name Name) (int64, error) {
	names, err := s.stored()
	if err != nil {
		return 0, err
	}
	if !slices.Contains(names, name) {
		return 0, errors.New("it is not installed\nhint: `drawbar models` lists what is")
	}
	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	unlock, err := s.lock(ctx, name, giveUp)
	if ctx.Err() != nil {
		return 0, errors.New("another process is pulling it\nhint: try again when that has ended")
	}
	if err != nil {
		return 0, err
	}
	defer unlock()
	freed := diskUse(s.home(name)) + diskUse(s.partial(name))
	// It goes in one step, as it came.
	if err := errors.Join(os.RemoveAll(s.partial(name)), os.MkdirAll(s.partial(""), 0o700)); err != nil {
		return 0, err
	}
	if err := os.Rename(s.home(name), s.partial(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	if name == Builtin {
		_ = s.MarkOffered() // at worst, it is offered once more
	}
	return freed, os.RemoveAll(s.partial(name))
}
