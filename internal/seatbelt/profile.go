// Package seatbelt has the parts of the sandbox for macOS: the profile for sandbox-exec(1), the
// attempts that try its walls, and the keeper that ends what runs inside. All of it also runs on
// Linux, where the tests are.
package seatbelt

import (
	_ "embed"
	"fmt"
	"strings"
)

// Launcher is never looked up in PATH: the system keeps this one from being replaced.
const Launcher = "/usr/bin/sandbox-exec"

//go:embed base.sb
var base string

// A Policy is what a command may reach. Paths are as the kernel names them, without links.
// Where fields disagree, the later one counts.
type Policy struct {
	ReadOnly, Writable []string
	Protected          []string // not writable
	Hidden             []string
	Own                []string // writable, even within a hidden folder
	Pinned             []string // cannot be renamed, removed, put in place or cloned whole
	Passed             []string // folders and links that a path may lead through
	Terminal           string   // the command's own, or ""
	// TCP ports on 127.0.0.1.
	Connect, Listen []uint16
}

// Each rule names whole families, so that none is outranked by an earlier one that names a member.
const (
	reading = "file-read* file-test-existence file-clone"
	writing = "file-write* file-link"
)

// Args returns the launcher's arguments that come before the command. No path is in
// the profile's text: each is a parameter, which is never parsed.
func (p Policy) Args() []string {
	var args []string
	var profile strings.Builder
	profile.WriteString(base)
	rules := func(action, filter string, paths ...string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args)/2)
			args = append(args, "-D", name+"="+path)
			fmt.Fprintf(&profile, "(%s (%s (param %q)))\n", action, filter, name)
		}
	}
	rules("allow "+reading, "subpath", p.ReadOnly...)
	rules("allow "+reading+" "+writing, "subpath", p.Writable...)
	rules("deny "+writing, "subpath", p.Protected...)
	rules("deny "+reading+" "+writing, "subpath", p.Hidden...)
	rules("allow "+reading+" "+writing, "subpath", p.Own...)
	rules("deny file-write-unlink file-write-create file-clone", "literal", p.Pinned...)
	rules("allow file-read-metadata file-test-existence", "literal", p.Passed...)
	if p.Terminal != "" {
		rules("allow file-read* file-write* file-ioctl", "literal", p.Terminal)
	}
	// Only tcp4: on ::1 the same port may be another program's.
	for _, port := range p.Connect {
		fmt.Fprintf(&profile, "(allow network-outbound (remote tcp4 \"localhost:%d\"))\n", port)
	}
	for _, port := range p.Listen {
		fmt.Fprintf(&profile, "(allow network-bind network-inbound (local tcp \"localhost:%d\"))\n", port)
	}
	profile.WriteString("(deny file-ioctl (ioctl-command TIOCSTI))\n")
	return append(args, "-p", profile.String())
}
