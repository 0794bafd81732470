package vault

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	keyFile = "decoy.key"
	keySize = 32
)

// loadKey returns the install's key, and makes it if there is none.
func loadKey(stateDir string) ([]byte, error) {
	path := filepath.Join(stateDir, keyFile)
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createKey(path); err == nil {
			key, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("load the decoy key: %w", err)
	}
	if len(key) != keySize {
		return nil, fmt.Errorf("load the decoy key: %q holds %d bytes, not %d\nhint: delete it; every credential then gets a new decoy",
			path, len(key), keySize)
	}
	return key, nil
}

// createKey links a finished file into place. Of several processes one wins,
// and none sees half a key.
func createKey(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), keyFile+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // never fails
	_, err = draft.Write(key)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
