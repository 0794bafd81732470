package gitssh

import (
	"bytes"
	"io"
	"net/url"
	"strings"
	"testing"
)

func FuzzACallGivesSSHNoOptionAndTheServerNoSecondCommand(f *testing.F) {
	f.Add("git@forge.example", "22", "git-upload-pack 'acme/shop.git'")
	f.Add("[::1]", "", "git-lfs-authenticate acme/my shop.git upload")
	f.Add("-oProxyCommand=x", "", "git-receive-pack 'a'; id; ''")
	f.Fuzz(func(t *testing.T, destination, port, command string) {
		c, err := parseCall(url.Values{"destination": {destination}, "port": {port}, "command": {command}})
		if err != nil {
			return
		}
		arguments := c.destination()
		if name := arguments[len(arguments)-1]; name[0] == '-' || strings.ContainsAny(name, " \n'\"`$;&|<>()\\%*") {
			t.Errorf("ssh would get %q", name)
		}
		line := c.commandLine(c.program)
		if c.path[0] == '-' || strings.Count(line, "'") > 2 || strings.ContainsAny(line, "\n\r\x00\"`$;&|<>()\\*!") {
			t.Errorf("the server would get %q", line)
		}
	})
}

func FuzzAMessageEndsAtItsFlushAndNowhereElse(f *testing.F) {
	f.Add([]byte("0014command=ls-refs\n00010009peel\n0000PACK"))
	f.Add([]byte("000Ahello\n0004"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		source := bytes.NewReader(sent)
		message, err := io.ReadAll(untilFlush(source))
		if err != nil {
			return
		}
		// Only the case of a length's digits may change.
		if taken := sent[:len(sent)-source.Len()]; !bytes.HasSuffix(message, []byte("0000")) || !bytes.EqualFold(message, taken) {
			t.Errorf("took %q and passed on %q", taken, message)
		}
	})
}
