package subscription

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"drawbar/internal/discover/host"
	"drawbar/internal/login"
)

// A store is the agent's own file on the host.
type store struct {
	*agent
	host login.Host
	path string
}

// read returns no tokens and no error if the user is not logged in.
func (s *store) read() (document, tokens, error) {
	var doc document
	if err := host.Load(s.path, host.DecodeJSON, &doc); err != nil {
		return nil, tokens{}, err
	}
	if doc == nil {
		return document{}, tokens{}, nil
	}
	if err := s.outOfReach(); err != nil {
		return nil, tokens{}, err
	}
	held, err := s.agent.read(doc)
	return doc, held, err
}

func (s *store) outOfReach() error {
	if s.host.InProject(s.path) {
		return fmt.Errorf("%q is where the agent could change it", s.path)
	}
	return nil
}

// lockRefresh also takes a lock of Drawbar's own, since not every agent has one.
func (s *store) lockRefresh(ctx context.Context) (release func(), err error) {
	refresh, _ := s.locks(s.path)
	own := fileLock(filepath.Join(s.host.StateDir, filepath.Dir(s.file)[1:]+"-refresh.lock"))
	return acquire(ctx, append([]lock{own}, refresh...))
}

// A draft is the next version of the file. It is made before a refresh token is spent,
// so that a full disk or a read-only folder costs no log-in.
type draft struct {
	*store
	file *os.File
}

const draftRoom = 64 << 10

func (s *store) newDraft() (*draft, error) {
	file, err := os.CreateTemp(filepath.Dir(host.Resolve(s.path)), ".drawbar-draft-")
	if err != nil {
		return nil, fmt.Errorf("it could not be saved: %w", err)
	}
	d := &draft{s, file}
	if _, err := file.Write(make([]byte, draftRoom)); err != nil {
		d.discard()
		return nil, fmt.Errorf("it could not be saved: %w", err)
	}
	return d, nil
}

func (d *draft) discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// save writes what was issued into the file as it is now, and returns what that then holds.
// Spent is the refresh token that was traded for it, or "" for a new log-in.
func (d *draft) save(issued *grant, spent string) (tokens, error) {
	ctx, cancel := context.WithTimeout(context.Background(), staleAfter+touchEvery)
	defer cancel()
	_, write := d.locks(d.path)
	// What was issued exists nowhere else, so a lock that cannot be had does not stop the write.
	if release, err := acquire(ctx, write); err == nil {
		defer release()
	}

	doc, held, err := d.read()
	if err != nil || spent != "" && held.refresh != spent { // the user has logged out, or in anew
		return held, err
	}
	d.write(doc, issued, spent == "")
	if err := d.replace(doc); err != nil {
		return tokens{}, fmt.Errorf("save it: %w", err)
	}
	_, held, err = d.read()
	return held, err
}

func (d *draft) replace(doc document) error {
	content, err := json.MarshalIndent(doc, "", "  ")
	if err != nil {
		return err
	}
	target := host.Resolve(d.path) // a link stays one
	if info, err := os.Stat(target); err == nil {
		_ = d.file.Chmod(info.Mode().Perm()) // not every file system has modes
	}
	_, err = d.file.WriteAt(content, 0)
	if err := errors.Join(err, d.file.Truncate(int64(len(content))), d.file.Sync()); err != nil {
		return err
	}
	if err := os.Rename(d.file.Name(), target); errors.Is(err, syscall.EBUSY) {
		return os.WriteFile(target, content, 0o600) // it is a mount of its own, as in a container
	} else if err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(target)); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}
