package webserver

import (
	"context"
	"net"
	"net/http"
	"sync"

	"github.com/dsh/dsh/internal/confine"
)

type peerKey struct{}

// withPeer lets a connection's requests ask who made it, which is found out once.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, peerKey{}, sync.OnceValue(func() confine.Peer {
		return confine.PeerOf(conn.LocalAddr().(*net.TCPAddr).AddrPort(), conn.RemoteAddr().(*net.TCPAddr).AddrPort())
	}))
}

func peerOf(r *http.Request) confine.Peer {
	return r.Context().Value(peerKey{}).(func() confine.Peer)()
}
