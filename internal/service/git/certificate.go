package git

import (
	"errors"
	"fmt"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/service/git/pktline"
)

// readCertificate takes the commands of a signed push, which lie between the
// certificate's first empty line and its signature. The server checks the signature.
func (l *commandList) readCertificate(packets *pktline.Reader) error {
	const (
		inVersion = iota
		inHeader
		inCommands
		inSignature
	)
	for part := inVersion; ; {
		line, err := certificateLine(packets)
		switch {
		case err != nil:
			return err
		case line == "push-cert-end":
			if len(l.commands) == 0 {
				return errors.New("the push certificate holds no command")
			}
			return nil
		case part == inVersion:
			if line != "certificate version 0.1" {
				return fmt.Errorf("%.80q is not a known version of push certificate", line)
			}
			part = inHeader
		case part == inHeader && line == "":
			part = inCommands
		case part == inCommands && strings.HasPrefix(line, "-----BEGIN "):
			part = inSignature
		case part == inCommands:
			if err := l.addCommand(line); err != nil {
				return err
			}
		default:
			if _, ok := parseCommand(line); ok {
				return errors.New("the push certificate has a command in its header or signature")
			}
		}
	}
}

// certificateLine insists on one whole line a packet. Git joins the packets and
// splits them again, so other cuts would show it lines that we did not see.
func certificateLine(packets *pktline.Reader) (string, error) {
	_, payload, err := packets.Next()
	if err != nil {
		return "", body.CutShort(err)
	}
	line, whole := strings.CutSuffix(string(payload), "\n")
	if !whole || strings.ContainsAny(line, "\n\x00") {
		return "", fmt.Errorf("%.80q is not one line of a push certificate", payload)
	}
	return line, nil
}
