// Package dnsstub answers the sandbox's DNS queries without resolving anything.
// Each name gets a loopback address of its own, on which the proxy listens, so a
// program that ignores the proxy variables still arrives there, and no query leaves.
package dnsstub

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"sync"

	"golang.org/x/net/dns/dnsmessage"

	"drawbar/internal/flow"
)

const (
	firstAddress = 127<<24 | 64<<16 // 127.64.0.0
	maxNames     = 1 << 16          // after which the oldest addresses are used again
	ttlSeconds   = 60
)

// A Stub remembers which name it gave which address. The zero value is ready.
type Stub struct {
	mu    sync.Mutex
	slots map[string]uint32
	names []string // by slot
	next  uint32
}

// Serve answers queries on conn until it is closed.
func (s *Stub) Serve(conn net.PacketConn) {
	query := make([]byte, 4096)
	for {
		n, from, err := conn.ReadFrom(query)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if reply, err := s.answer(query[:n]); err == nil {
			_, _ = conn.WriteTo(reply, from) // the client asks again
		}
	}
}

func (s *Stub) answer(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil || header.Response {
		return nil, errors.New("not a question")
	}
	reply := dnsmessage.Message{
		Header: dnsmessage.Header{
			ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true,
		},
		Questions: []dnsmessage.Question{question},
	}
	host, err := flow.ParseHost(question.Name.String())
	switch {
	case err != nil || question.Type == dnsmessage.TypePTR:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: ttlSeconds},
			Body:   &dnsmessage.AResource{A: s.addressOf(host)},
		}}
	}
	return reply.Pack()
}

func (s *Stub) addressOf(host string) (address [4]byte) {
	if host == "localhost" {
		return [4]byte{127, 0, 0, 1}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	slot, ok := s.slots[host]
	if !ok {
		if s.slots == nil {
			s.slots = map[string]uint32{}
		}
		slot, s.next = s.next, (s.next+1)%maxNames
		if int(slot) == len(s.names) {
			s.names = append(s.names, "")
		}
		delete(s.slots, s.names[slot])
		s.slots[host], s.names[slot] = slot, host
	}
	binary.BigEndian.PutUint32(address[:], firstAddress+1+slot)
	return address
}

// Host returns the name that was given ip, or else ip itself.
func (s *Stub) Host(ip netip.Addr) string {
	if ip = ip.Unmap(); ip.Is4() {
		slot := binary.BigEndian.Uint32(ip.AsSlice()) - firstAddress - 1
		s.mu.Lock()
		defer s.mu.Unlock()
		if uint64(slot) < uint64(len(s.names)) {
			return s.names[slot]
		}
	}
	return ip.String()
}
