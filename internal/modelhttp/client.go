package modelhttp

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/dsh/dsh/internal/proxy"
)

const maxRedirects = 5

var client = sync.OnceValue(func() *http.Client {
	return &http.Client{
		Transport: &http.Transport{
			Proxy:               proxy.For,
			DialContext:         dial,
			TLSHandshakeTimeout: 30 * time.Second,
			ForceAttemptHTTP2:   true,
			// Pings find a connection that died while the machine slept.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     90 * time.Second,
			ReadBufferSize:      64 << 10,
			// A server that compresses holds fragments back.
			DisableCompression: true,
		},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0].URL
			if len(via) > maxRedirects || next.Method != via[0].Method || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
})

// parts is a request's body.
type parts struct{ net.Buffers }

func (*parts) Close() error { return nil }

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return gatheringConn{conn}, nil
}

// gatheringConn sends a body's parts in one system call. The transport would
// copy a long history, at every step, in pieces of 32 KiB.
type gatheringConn struct{ net.Conn }

func (c gatheringConn) ReadFrom(source io.Reader) (int64, error) {
	if limited, ok := source.(*io.LimitedReader); ok {
		if body, ok := limited.R.(*parts); ok {
			return body.WriteTo(c.Conn)
		}
	}
	return io.Copy(c.Conn, source)
}
