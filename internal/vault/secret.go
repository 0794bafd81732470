package vault

import (
	"fmt"
	"io"
	"log/slog"
)

const redacted = "[redacted]"

// A Secret is a real credential's value. It prints as "[redacted]" under fmt,
// slog and JSON.
type Secret struct {
	// A pointer, because fmt calls no method on an unexported field of another
	// struct, and then prints only this address.
	value *string
	user  string
}

// NewSecret wraps value.
func NewSecret(value string) Secret { return Secret{value: &value} }

// NewPassword wraps a password whose user name the client may not know, as when a helper
// gives both. In a Basic header it replaces the client's user name too.
func NewPassword(user, password string) Secret { return Secret{value: &password, user: user} }

// Reveal returns the value. It is for the package that owns a log-in, to sign or refresh with.
func (s Secret) Reveal() string {
	if s.value == nil {
		return ""
	}
	return *s.value
}

// Format implements fmt.Formatter, for every verb.
func (Secret) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue implements slog.LogValuer.
func (Secret) LogValue() slog.Value { return slog.StringValue(redacted) }

// MarshalText implements encoding.TextMarshaler, which JSON uses too.
func (Secret) MarshalText() ([]byte, error) { return []byte(redacted), nil }
