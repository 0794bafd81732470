package gate_test

import (
	"testing"

	"drawbar/internal/vault"
)

func TestAHeldCredentialWithNoTellingFormIsHiddenFromTheModel(t *testing.T) {
	const plainLooking = "madeup-horse-battery-42"
	c := newChat(t, nil)
	c.putCredential(vault.Credential{Name: "ACME", Secret: vault.NewSecret(plainLooking), Hosts: hostsNamed("acme.example")})
	c.had("Read", `{"file_path":"/p/notes.txt"}`, "For ACME, type "+plainLooking+" at the door.")
	c.passes("Bash", `{"command":"ls"}`)
	contains(t, c.sent(), "For ACME, type REDACTED_SECRET_", "not "+plainLooking)
}
