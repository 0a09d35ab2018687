package confine

import (
	"net"
	"testing"
)

func TestPeerOf(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			continue // no IPv6
		}
		defer listener.Close()
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		server, client := conn.RemoteAddr().(*net.TCPAddr).AddrPort(), conn.LocalAddr().(*net.TCPAddr).AddrPort()
		if got := PeerOf(server, client); got != Free {
			t.Errorf("%s: this process is %v", address, got)
		}
		if got := PeerOf(server, server); got != Unseen {
			t.Errorf("%s: a connection that does not exist is %v", address, got)
		}
		_ = conn.Close()
		if got := PeerOf(server, client); got == Free {
			t.Errorf("%s: a closed socket counts as free", address)
		}
	}
}
