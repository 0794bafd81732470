package git

import (
	"bytes"
	"io"
	"slices"
)

// ReadPushHead reads what comes before a push's pack, and no byte more, for a transport that
// has no other sign of where a push ends. More says that a pack follows, or that there is no telling.
func ReadPushHead(stream io.Reader) (head []byte, more bool) {
	var seen bytes.Buffer
	list, err := readCommands(io.TeeReader(stream, &seen))
	return seen.Bytes(), err != nil || slices.ContainsFunc(list.commands, func(c command) bool { return !c.new.IsZero() })
}
