package vault

import (
	"crypto/rand"
	"fmt"
	"path/filepath"

	"drawbar/internal/statefile"
)

const (
	keyFile = "decoy.key"
	keySize = 32
)

// loadKey returns the install's key, and makes it if there is none.
func loadKey(stateDir string) ([]byte, error) {
	path := filepath.Join(stateDir, keyFile)
	key, err := statefile.ReadOrCreate(path, func() ([]byte, error) {
		key := make([]byte, keySize)
		_, err := rand.Read(key)
		return key, err
	})
	if err != nil {
		return nil, fmt.Errorf("load the decoy key: %w", err)
	}
	if len(key) != keySize {
		return nil, fmt.Errorf("load the decoy key: %q holds %d bytes, not %d\nhint: delete it; every credential then gets a new decoy",
			path, len(key), keySize)
	}
	return key, nil
}
