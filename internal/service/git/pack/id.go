// Package pack finds the commits in a git pack, as gitformat-pack(5) defines
// it, in one pass and in bounded memory.
//
// It computes every id from the commit's own bytes, so a line of ancestry in a
// [Graph] is true whoever made the pack. A graph may lack commits that the pack
// holds: it can prove ancestry, and never disprove it.
package pack

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
)

// A Format is the hash function of a repository.
type Format int

// The object formats.
const (
	SHA1 Format = iota
	SHA256
)

// String returns the name that the object-format capability gives to f.
func (f Format) String() string { return [...]string{"sha1", "sha256"}[f] }

func (f Format) digits() int { return [...]int{2 * sha1.Size, 2 * sha256.Size}[f] }

func (f Format) commitID(data []byte) ID {
	digest := sha1.New()
	if f == SHA256 {
		digest = sha256.New()
	}
	digest.Write([]byte("commit " + strconv.Itoa(len(data)) + "\x00"))
	digest.Write(data)
	return ID(hex.EncodeToString(digest.Sum(nil)))
}

// An ID names an object, in lower-case hexadecimal.
type ID string

// ParseID reads an id of either format and, as git does, in either case.
func ParseID(text string) (ID, bool) {
	if len(text) != SHA1.digits() && len(text) != SHA256.digits() || strings.Trim(text, "0123456789abcdefABCDEF") != "" {
		return "", false
	}
	return ID(strings.ToLower(text)), true
}

// Format returns the format that id's length implies.
func (id ID) Format() Format {
	if len(id) == SHA256.digits() {
		return SHA256
	}
	return SHA1
}

// IsZero reports whether id stands for no object.
func (id ID) IsZero() bool { return strings.TrimLeft(string(id), "0") == "" }

// Short returns the first digits of id, for a person.
func (id ID) Short() string { return string(id[:min(len(id), 10)]) }
