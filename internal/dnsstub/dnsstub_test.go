package dnsstub

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"testing"
)

func TestEachNameGetsALoopbackAddressThatLeadsBackToIt(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var stub Stub
	go stub.Serve(conn)
	if _, err := conn.WriteTo([]byte("not a query"), conn.LocalAddr()); err != nil {
		t.Fatal(err)
	}
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}
	for asked, want := range map[string]string{"a.example.": "a.example", "A.Example.": "a.example", "b.example.": "b.example"} {
		ips, err := resolver.LookupNetIP(t.Context(), "ip", asked)
		if err != nil || len(ips) != 1 || !ips[0].IsLoopback() || stub.Host(ips[0]) != want {
			t.Errorf("%s: got %v, %v", asked, ips, err)
		}
	}
	if records, err := resolver.LookupTXT(t.Context(), "a.example."); err == nil {
		t.Errorf("got text records %q", records)
	}
	if got := stub.Host(netip.MustParseAddr("127.0.0.1")); got != "127.0.0.1" {
		t.Errorf("an address that was never given out leads to %q", got)
	}
}

func TestAFloodOfNamesTakesBoundedMemory(t *testing.T) {
	var stub Stub
	for i := range maxNames + 10 {
		name := fmt.Sprintf("n%d.example", i)
		if got := stub.Host(netip.AddrFrom4(stub.addressOf(name))); got != name {
			t.Fatalf("%s leads to %s", name, got)
		}
	}
	if len(stub.slots) != maxNames {
		t.Errorf("%d names are kept", len(stub.slots))
	}
}
