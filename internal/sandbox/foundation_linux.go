package sandbox

import (
	"fmt"
	"os"
	"sync"
)

// New builds the walls. Nothing runs inside until [Sandbox.Start].
func New(spec Spec) (*Sandbox, error) { return Prepare().Build(spec) }

// A Foundation is the part of a sandbox that needs no Spec.
type Foundation struct {
	spawned func() (*Sandbox, error)
	secrets func() []string
}

// Prepare starts on a sandbox in the background, while the caller works out its Spec.
func Prepare() *Foundation {
	f := &Foundation{spawned: sync.OnceValues(spawn), secrets: sync.OnceValue(systemSecrets)}
	go func() { _, _ = f.spawned() }() // Build reports the error
	go f.secrets()
	return f
}

// Build is [New]. It may be called once.
func (f *Foundation) Build(spec Spec) (_ *Sandbox, err error) {
	defer func() {
		if err != nil {
			f.Close()
		}
	}()
	plan, err := planLayout(spec, f.secrets)
	if err != nil {
		return nil, err
	}
	s, err := f.spawned()
	if err != nil {
		return nil, withHint(fmt.Errorf("create the sandbox's namespaces: %w", err), os.DirFS("/"))
	}
	held, err := hold(plan.Held)
	if err != nil {
		return nil, err
	}
	s.held.Store(&held)
	if _, err := s.call(request{Build: plan}); err != nil {
		return nil, withHint(fmt.Errorf("build the sandbox: %w", err), os.DirFS("/"))
	}
	return s, nil
}

// Close closes the sandbox, whether or not it was built.
func (f *Foundation) Close() {
	if s, err := f.spawned(); err == nil {
		_ = s.Close()
	}
}
