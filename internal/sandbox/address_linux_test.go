package sandbox

import (
	"net"
	"strconv"
	"testing"
)

func FuzzAnAddressIsALiteralWithThePortAsWritten(f *testing.F) {
	for _, seed := range []string{":80", "localhost:3000", "127.0.0.2:1", "[::1]:443", "[fe80::1%lo]:53", "db.example:5432", "localhost:http", ":65536"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, addr string) {
		at, err := parseAddr(addr)
		if err != nil {
			return
		}
		host, port, err := net.SplitHostPort(addr)
		if err != nil { // only a zone can hold a bracket
			if at.Addr().Zone() == "" {
				t.Errorf("%q was read as %v", addr, at)
			}
			return
		}
		number, _ := strconv.Atoi(port)
		named := host == "" && at.Addr().IsUnspecified() || host == "localhost" && at.Addr().IsLoopback()
		if int(at.Port()) != number || !named && at.Addr().Zone() == "" && !net.ParseIP(host).Equal(at.Addr().AsSlice()) {
			t.Errorf("%q was read as %v", addr, at)
		}
	})
}
