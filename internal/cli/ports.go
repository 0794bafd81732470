package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
)

// ports is a flag that may be repeated.
type ports []uint16

func (p *ports) Type() string { return "port" }

func (p *ports) String() string {
	if len(*p) == 0 {
		return ""
	}
	return fmt.Sprint([]uint16(*p))
}

func (p *ports) Set(text string) error {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return errors.New("a port is a number from 1 to 65535")
	}
	*p = append(*p, uint16(port))
	return nil
}

func address(host string, port uint16) string { return net.JoinHostPort(host, strconv.Itoa(int(port))) }

func distinct(lists ...[]uint16) []uint16 {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// listeningPorts returns the TCP ports on which this machine listens now; see proc_net(5).
func listeningPorts() []uint16 {
	const listenState = "0A"
	var found []uint16
	for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(path) // a kernel without IPv6 has no second table
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			if len(fields) < 4 || fields[3] != listenState {
				continue
			}
			_, digits, _ := strings.Cut(fields[1], ":")
			if port, err := strconv.ParseUint(digits, 16, 16); err == nil {
				found = append(found, uint16(port))
			}
		}
	}
	return distinct(found)
}
