// Package pins remembers what each MCP server has said of its tools and of itself, so that a
// later change can be put to a person. What a server says first is trusted. Start with [Open].
package pins

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"drawbar/internal/flow"
	"drawbar/internal/statefile"
)

// The limits.
const (
	MaxServers = 1024     // in one workspace
	MaxFile    = 16 << 20 // bytes for one server

	version = 1
)

// A Group is a set of definitions that a server gives together.
type Group string

// The groups.
const (
	Tools        Group = "tools"
	Instructions Group = "instructions"
)

// Definitions holds JSON by name.
type Definitions map[string]json.RawMessage

type file struct {
	Version int                   `json:"version"`
	Groups  map[Group]Definitions `json:"groups"`
}

// A Store is the pins of one workspace. It is safe for concurrent use. Two processes that
// pin the same server at once may lose one's update, which is then asked about again.
type Store struct {
	folder string
	mu     sync.Mutex
}

// Open does no I/O.
func Open(stateDir, workspace string) *Store {
	return &Store{folder: filepath.Join(stateDir, "pins", shortDigest(filepath.Clean(workspace)))}
}

func shortDigest(text string) string { return flow.DigestOf(text).String()[:32] }

func (s *Store) path(server string) string {
	return filepath.Join(s.folder, shortDigest(server)+".json")
}

// Has reports whether anything of the server's is pinned.
func (s *Store) Has(server string) bool {
	_, err := os.Stat(s.path(server))
	return err == nil
}

// Compare returns the definitions that are new or differ from their pins, sorted by name.
// If the group has never been pinned, it reports that instead.
func (s *Store) Compare(server string, group Group, given Definitions) (changes []Change, first bool, err error) {
	f, err := s.read(server)
	pinned, ok := f.Groups[group]
	if err != nil || !ok {
		return nil, err == nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if was, is := canonical(pinned[name]), canonical(given[name]); !bytes.Equal(was, is) {
			changes = append(changes, Change{Name: name, Was: was, Is: is})
		}
	}
	return changes, false, nil
}

// Pin adds definitions to a group, or replaces them. Those left out stay, so that a tool
// cannot be withdrawn and then come back changed as if it were the first.
func (s *Store) Pin(server string, group Group, given Definitions) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	f, err := s.read(server)
	if err != nil {
		return err
	}
	if entries, _ := os.ReadDir(s.folder); len(entries) >= MaxServers && !s.Has(server) {
		return fmt.Errorf("%s holds the pins of %d servers, which is the limit; delete those that you do not need", s.folder, MaxServers)
	}
	if f.Groups[group] == nil {
		f.Groups[group] = Definitions{}
	}
	maps.Copy(f.Groups[group], given)
	content, err := json.Marshal(f)
	if err != nil {
		return err
	}
	if len(content) > MaxFile {
		return fmt.Errorf("the server's definitions are %w to pin: the limit is %d MiB", flow.ErrTooLarge, MaxFile>>20)
	}
	return statefile.Write(s.path(server), content)
}

func (s *Store) read(server string) (file, error) {
	path := s.path(server)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return file{Version: version, Groups: map[Group]Definitions{}}, nil
	} else if err != nil {
		return file{}, err
	}
	var f file
	err = json.Unmarshal(content, &f)
	if f.Version > version {
		return file{}, fmt.Errorf("%s is from a newer Drawbar (format %d); upgrade, or delete it to start again", path, f.Version)
	}
	if err != nil || f.Version != version || f.Groups == nil {
		return file{}, fmt.Errorf("%s is damaged; delete it to start again", path)
	}
	return f, nil
}

// canonical is the same for JSON that differs only in spacing, escapes or the order of keys.
func canonical(raw json.RawMessage) json.RawMessage {
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		return raw
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // a person reads it
	_ = encoder.Encode(value)    // what was decoded encodes
	return bytes.TrimSpace(out.Bytes())
}
