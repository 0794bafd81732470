package sandbox

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// A request goes from the parent to pid 1, which answers each with one report.
// One field is set.
type request struct {
	Build  *layout
	Socket *socketKind
	Start  *launch
	Signal syscall.Signal
}

type socketKind struct{ Family, Type int }

// A launch is a Command whose files travel beside it.
type launch struct {
	Args, Env []string
	// Places in the list of passed descriptors, or noFile.
	Streams [3]int
	TTY     int
}

// A channel carries values and descriptors between the parent and pid 1. It
// uses gob because paths and arguments need not be UTF-8. Senders must take turns.
type channel struct {
	conn *net.UnixConn
}

const maxPassedFiles = 4

// newChannel takes over file, one end of a socket pair.
func newChannel(file *os.File) (*channel, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, fmt.Errorf("open the control channel: %w", err)
	}
	return &channel{conn: conn.(*net.UnixConn)}, nil
}

func (c *channel) send(value any, fds ...int) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(value); err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	if _, _, err := c.conn.WriteMsgUnix(binary.BigEndian.AppendUint64(nil, uint64(body.Len())), rights, nil); err != nil {
		return err
	}
	_, err := body.WriteTo(c.conn)
	return err
}

// receive returns the descriptors that came with the value, set to close on exec.
func (c *channel) receive(value any) ([]int, error) {
	size, control := make([]byte, 8), make([]byte, unix.CmsgSpace(4*maxPassedFiles))
	n, controlLen, _, _, err := c.conn.ReadMsgUnix(size, control)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(c.conn, size[n:]); err != nil {
		return nil, err
	}
	body := make([]byte, binary.BigEndian.Uint64(size))
	if _, err := io.ReadFull(c.conn, body); err != nil {
		return nil, err
	}
	if err := gob.NewDecoder(bytes.NewReader(body)).Decode(value); err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLen])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	return unix.ParseUnixRights(&messages[0])
}

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}
