package git

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"drawbar/internal/body"
	"drawbar/internal/service/git/pack"
	"drawbar/internal/service/git/pktline"
)

const (
	maxRefs         = 20_000
	maxRefName      = 4096
	maxShallow      = 20_000
	maxOptions      = 1000
	maxCommandBytes = 8 << 20
)

var (
	errRefs         = tooLarge("the push", "%d refs", maxRefs)
	errRefName      = tooLarge("a ref's name", "%d bytes", maxRefName)
	errShallow      = tooLarge("the push", "%d shallow commits", maxShallow)
	errOptions      = tooLarge("the push", "%d push options", maxOptions)
	errCommandBytes = tooLarge("the push", "%d MiB before the pack", maxCommandBytes>>20)
)

// A command moves one ref.
type command struct {
	old, new pack.ID
	ref      string
}

// A commandList is all of a push that comes before its pack: see gitprotocol-pack(5).
type commandList struct {
	commands []command
	shallow  []pack.ID
	options  []string
	format   pack.Format
	// The capabilities that the client asks for.
	hasOptions, wantsReport, wantsSideBand bool
}

// readCommands leaves stream at the start of the pack. It refuses whatever
// servers might read in different ways. After an error, the list holds what came before it.
func readCommands(stream io.Reader) (*commandList, error) {
	l := &commandList{}
	packets := pktline.NewReader(&cappedReader{source: stream, left: maxCommandBytes, err: errCommandBytes})
	signed := false
	err := eachLine(packets, func(line string) error {
		line, capabilities, _ := strings.Cut(line, "\x00")
		if err := l.addCapabilities(capabilities); err != nil {
			return err
		}
		if id, ok := strings.CutPrefix(line, "shallow "); ok {
			return l.addShallow(id)
		}
		if signed || line == "push-cert" && len(l.commands) > 0 {
			return errors.New("there are commands outside the push certificate")
		}
		if signed = line == "push-cert"; signed {
			return l.readCertificate(packets)
		}
		return l.addCommand(line)
	})
	switch {
	case err != nil:
		return l, err
	case len(l.commands) == 0:
		return l, expectEnd(stream)
	case l.hasOptions:
		if err := eachLine(packets, l.addOption); err != nil {
			return l, err
		}
	}
	return l, l.checkFormat()
}

// eachLine visits the lines up to a flush.
func eachLine(packets *pktline.Reader, visit func(string) error) error {
	for {
		kind, payload, err := packets.Next()
		switch {
		case err != nil:
			return body.CutShort(err)
		case kind == pktline.Flush:
			return nil
		case kind == pktline.Delim:
			return errors.New("a push has no delimiter packet")
		}
		if err := visit(strings.TrimSuffix(string(payload), "\n")); err != nil {
			return err
		}
	}
}

func (l *commandList) addCapabilities(capabilities string) error {
	for capability := range strings.FieldsSeq(capabilities) {
		switch capability {
		case "report-status", "report-status-v2":
			l.wantsReport = true
		case "side-band-64k":
			l.wantsSideBand = true
		case "push-options":
			l.hasOptions = true
		case "object-format=sha1":
		case "object-format=sha256":
			l.format = pack.SHA256
		default:
			if strings.HasPrefix(capability, "object-format=") {
				return fmt.Errorf("%.80q is not a known object format", capability)
			}
		}
	}
	return nil
}

func (l *commandList) addCommand(line string) error {
	c, ok := parseCommand(line)
	switch {
	case !ok:
		return fmt.Errorf("%.200q is not an old id, a new id and a ref", line)
	case len(c.ref) > maxRefName:
		return errRefName
	case len(l.commands) == maxRefs:
		return errRefs
	}
	l.commands = append(l.commands, c)
	return nil
}

func parseCommand(line string) (command, bool) {
	oldText, rest, _ := strings.Cut(line, " ")
	newText, ref, _ := strings.Cut(rest, " ")
	oldID, oldOK := pack.ParseID(oldText)
	newID, newOK := pack.ParseID(newText)
	refOK := ref != "" && !strings.ContainsFunc(ref, func(c rune) bool { return c <= ' ' || c == 0x7f })
	return command{old: oldID, new: newID, ref: ref}, oldOK && newOK && refOK
}

func (l *commandList) addShallow(text string) error {
	id, ok := pack.ParseID(text)
	switch {
	case !ok:
		return fmt.Errorf("%.200q is not the id of a shallow commit", text)
	case len(l.shallow) == maxShallow:
		return errShallow
	}
	l.shallow = append(l.shallow, id)
	return nil
}

func (l *commandList) addOption(option string) error {
	if len(l.options) == maxOptions {
		return errOptions
	}
	l.options = append(l.options, option)
	return nil
}

func (l *commandList) checkFormat() error {
	same := true
	for _, c := range l.commands {
		same = same && c.old.Format() == l.format && c.new.Format() == l.format
	}
	for _, id := range l.shallow {
		same = same && id.Format() == l.format
	}
	if !same {
		return fmt.Errorf("an id is not in the push's object format, %s", l.format)
	}
	return nil
}
