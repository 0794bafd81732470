package models

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"drawbar/internal/config"
	"drawbar/internal/flow"
	"drawbar/internal/statefile"
)

// A Plan is what the model tier is to run. It can start if Enabled is set, nothing is Missing, and Resolve gave no error.
type Plan struct {
	Enabled bool
	Runtime string // the library; "" while it is missing
	// Folders has a key for each surface that is to have a model. The folder is "" while it is missing.
	Folders map[flow.Surface]string
	Missing []Name // for [Store.Pull]
}

// Resolve says what the settings come to. It uses no network and reads no model, except that
// the first call after an upgrade of the binary refreshes the built-in one. An error is a fault that
// no pull would mend, such as a folder that holds no model; the plan is then still Enabled.
func (s *Store) Resolve(settings config.Detect) (Plan, error) {
	plan := Plan{Folders: map[flow.Surface]string{}}
	var errs []error
	found := map[config.Model]string{}
	for _, surface := range config.ModelSurfaces() {
		model := settings.ModelFor(surface)
		if model == config.ModelUnset && s.pulled(Builtin) {
			model = config.ModelBuiltin
		}
		if model == config.ModelUnset || model == config.ModelOff {
			continue
		}
		if _, known := found[model]; !known {
			var err error
			if model.IsFolder() {
				found[model], err = s.ownFolder(string(model))
			} else {
				found[model], err = s.installed(Name(model), &plan)
			}
			errs = append(errs, err)
		}
		plan.Enabled, plan.Folders[surface] = true, found[model]
	}
	if !plan.Enabled {
		return plan, nil
	}
	var err error
	if settings.Runtime != "" {
		plan.Runtime, err = s.ownRuntime(settings.Runtime)
	} else if plan.Runtime, err = s.installed(Runtime, &plan); plan.Runtime != "" {
		plan.Runtime = filepath.Join(plan.Runtime, s.release.library.Name)
	}
	plan.Missing = inOrder(plan.Missing)
	return plan, errors.Join(append(errs, err)...)
}

// pulled errs towards yes: a receipt that cannot be read must not turn the tier off without a word.
func (s *Store) pulled(name Name) bool {
	_, err := os.Lstat(filepath.Join(s.home(name), receiptFile))
	return !errors.Is(err, os.ErrNotExist)
}

// installed returns name's folder, or else notes in plan that it is missing.
func (s *Store) installed(name Name, plan *Plan) (string, error) {
	r, err := s.receipt(name)
	if name == Builtin && r != nil && (r.Binary != s.binary || !s.present(name, r)) {
		r, err = s.refreshBuiltin()
	}
	if err != nil {
		return "", err
	}
	if s.present(name, r) {
		return s.folder(name, r), nil
	}
	if err := s.obtainable(name); err != nil {
		return "", err
	}
	plan.Missing = append(plan.Missing, name)
	return "", nil
}

// obtainable finds the faults that need no network to find.
func (s *Store) obtainable(name Name) error {
	switch name {
	case Runtime:
		return s.release.supported()
	case Builtin:
		return s.hasWeights()
	}
	return nil
}

// Needs lists what the settings need pulled, installed or not. A surface that has no model chosen needs the built-in one.
func Needs(settings config.Detect) []Name {
	var names []Name
	for _, surface := range config.ModelSurfaces() {
		model := settings.ModelFor(surface)
		switch {
		case model == config.ModelOff:
			continue
		case model == config.ModelUnset:
			names = append(names, Builtin)
		case !model.IsFolder():
			names = append(names, Name(model))
		}
		if settings.Runtime == "" {
			names = append(names, Runtime)
		}
	}
	return inOrder(names)
}

// An Offer is what it would take to turn the model tier on.
type Offer struct {
	Names          []Name // for [Store.Pull]
	Download, Disk int64  // in bytes
}

// Offer reports whether the model tier is still to be offered: the user has chosen no model, has pulled
// none and was not asked before, and this build can supply one. It uses no network.
func (s *Store) Offer(settings config.Detect) (Offer, bool) {
	_, err := os.Lstat(s.offeredMark())
	offer := Offer{Names: Needs(settings)}
	if !errors.Is(err, os.ErrNotExist) || settings.Model != config.ModelUnset || len(settings.Models) > 0 || s.pulled(Builtin) ||
		slices.ContainsFunc(offer.Names, func(name Name) bool { return s.obtainable(name) != nil }) {
		return Offer{}, false
	}
	offer.Disk = s.builtinSize()
	if r, _ := s.receipt(Runtime); settings.Runtime == "" && !s.present(Runtime, r) {
		offer.Download, offer.Disk = s.release.archive.Size, offer.Disk+s.release.library.Size
	}
	return offer, true
}

// MarkOffered remembers that the user was asked, whatever the answer.
func (s *Store) MarkOffered() error {
	if err := statefile.Write(s.offeredMark(), nil); err != nil {
		return fmt.Errorf("remember that the model tier was offered: %w", err)
	}
	return nil
}

func (s *Store) offeredMark() string { return filepath.Join(s.dir, ".offered") }
