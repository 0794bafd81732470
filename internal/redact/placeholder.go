package redact

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"iter"
	"strings"
)

// A placeholder is the prefix, an id and a check of the id, in characters that no shell, pattern or
// file format treats specially. The check tells one from an earlier run from text that only looks like one.
const (
	prefix          = "REDACTED_SECRET_"
	idDigits        = 16
	checkDigits     = 4
	placeholderSize = len(prefix) + idDigits + checkDigits

	fewestDigits  = 6 // of something that was meant for a placeholder
	maxLookalikes = 1024
)

func (r *Redactor) digits(purpose, text string) string {
	mac := hmac.New(sha256.New, r.key)
	mac.Write([]byte(purpose + "\x00" + text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (r *Redactor) placeholderOf(value string) string {
	return r.withCheck(r.digits("id", value)[:idDigits])
}

func (r *Redactor) withCheck(id string) string {
	return prefix + id + r.digits("check", id)[:checkDigits]
}

func (r *Redactor) isOurs(word string) bool {
	return len(word) == placeholderSize && word == r.withCheck(word[len(prefix):][:idDigits])
}

// placeholdersIn yields the offset and text of each placeholder, even one that is mistyped or cut short.
func placeholdersIn(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for end := 0; ; {
			i := strings.Index(text[end:], prefix)
			if i < 0 {
				return
			}
			start := end + i
			end = start + len(prefix)
			for end < min(len(text), start+placeholderSize) && isHex(text[end]) {
				end++
			}
			if end-start >= len(prefix)+fewestDigits && !yield(start, text[start:end]) {
				return
			}
		}
	}
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

// noteLookalikes remembers text that really has a placeholder's form, such as a page about
// Drawbar, so that the agent can edit it.
func (r *Redactor) noteLookalikes(text string) {
	for _, word := range placeholdersIn(text) {
		if r.isOurs(word) {
			continue
		}
		r.mu.Lock()
		if r.table.lookalikes == nil {
			r.table.lookalikes = map[string]bool{}
		}
		if len(r.table.lookalikes) < maxLookalikes {
			r.table.lookalikes[strings.Clone(word)] = true
		}
		r.mu.Unlock()
	}
}
