package guest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"drawbar/internal/discover/host"
)

// private is a workspace's own HOME, which an agent may have filled with links
// and FIFOs. No link in it is followed, and [os.Root] keeps even a run that races
// with us from leading outside.
type private struct{ root *os.Root }

// stat describes name if it is a regular file with only folders above it.
func (p private) stat(name string) (fs.FileInfo, bool) {
	if !fs.ValidPath(name) {
		return nil, false
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := p.root.Lstat(dir); err != nil || !info.IsDir() {
			return nil, false
		}
	}
	info, err := p.root.Lstat(name)
	return info, err == nil && info.Mode().IsRegular()
}

// read returns nothing for what is not a regular file.
func (p private) read(name string) ([]byte, error) {
	if _, ok := p.stat(name); !ok {
		return nil, nil
	}
	return host.ReadOpened(p.root.OpenFile(name, host.ReadFlags, 0))
}

// write replaces name in one step, since another run's agent may be reading it.
func (p private) write(name string, data []byte, mode fs.FileMode) error {
	if err := p.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	if info, err := p.root.Lstat(name); err == nil && info.IsDir() {
		if err := p.setAside(name); err != nil {
			return err
		}
	}
	draft := path.Join(path.Dir(name), ".drawbar-"+rand.Text())
	file, err := p.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err == nil {
		err = p.root.Rename(draft, name)
	}
	if err != nil {
		_ = p.root.Remove(draft)
	}
	return err
}

// makeFolder sets aside whatever is in the way.
func (p private) makeFolder(name string) error {
	dir := ""
	for part := range strings.SplitSeq(name, "/") {
		dir = path.Join(dir, part)
		if info, err := p.root.Lstat(dir); err == nil && info.IsDir() {
			continue
		} else if err == nil {
			if err := p.setAside(dir); err != nil {
				return err
			}
		}
		if err := p.root.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (p private) setAside(name string) error {
	return p.root.Rename(name, fmt.Sprintf("%s.old-%.6s", name, rand.Text()))
}

// remove deletes a regular file, and the folders that this leaves empty.
func (p private) remove(name string) {
	if _, ok := p.stat(name); ok {
		for name != "." && p.root.Remove(name) == nil {
			name = path.Dir(name)
		}
	}
}
