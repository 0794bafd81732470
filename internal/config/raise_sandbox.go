package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
)

func (r raising) sandbox() {
	own := &r.own.Sandbox
	own.Env = within(r, "sandbox.env", own.Env, r.admitsEnv)
	own.Publish = within(r, "sandbox.publish", own.Publish, r.admitsPublish)
	own.HostPorts = within(r, "sandbox.host_ports", own.HostPorts, r.admitsHostPort)
	own.Writable = within(r, "sandbox.writable", own.Writable, func(path string) bool {
		if r.sets("sandbox.writable") {
			return below(r.base.Sandbox.Writable, path)
		}
		return r.admitsReading(path)
	})
	own.ReadOnly = within(r, "sandbox.read_only", own.ReadOnly, r.admitsReading)
}

func (f *Floor) admitsReading(path string) bool {
	return !f.sets("sandbox.read_only") || below(slices.Concat(f.settings.Sandbox.ReadOnly, f.settings.Sandbox.Writable), path)
}

func below(folders []string, path string) bool {
	path, err := resolve(path)
	return err == nil && slices.ContainsFunc(folders, func(folder string) bool {
		folder, err := resolve(folder)
		rest, relErr := filepath.Rel(folder, path)
		return err == nil && relErr == nil && filepath.IsLocal(rest)
	})
}

func (f *Floor) admitsEnv(name string) bool {
	return !f.sets("sandbox.env") || slices.Contains(f.settings.Sandbox.Env, name)
}

func (f *Floor) admitsPublish(port uint16) bool {
	return !f.sets("sandbox.publish") || slices.Contains(f.settings.Sandbox.Publish, port)
}

// admitsHostPort is strict since nothing inspects such a port, and a proxy or a tunnel may listen on it.
func (f *Floor) admitsHostPort(port uint16) bool {
	limited := f.sets("sandbox.host_ports") || f.closed() || f.guards()
	return !limited || slices.Contains(f.settings.Sandbox.HostPorts, port)
}

// CheckSandbox refuses the variables and ports of a command line that the floor does not admit.
func (f *Floor) CheckSandbox(asked Sandbox) error {
	if f == nil {
		return nil
	}
	return cmp.Or(
		unlisted(f, "sandbox.env", asked.Env, f.admitsEnv),
		unlisted(f, "sandbox.publish", asked.Publish, f.admitsPublish),
		unlisted(f, "sandbox.host_ports", asked.HostPorts, f.admitsHostPort),
	)
}

func unlisted[T any](f *Floor, key string, asked []T, admits func(T) bool) error {
	for _, item := range asked {
		if !admits(item) {
			return fmt.Errorf("%w: %s does not list %v in %s", ErrFloor, f.File, item, key)
		}
	}
	return nil
}
