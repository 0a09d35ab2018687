package web

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dsh/dsh/core/web"
)

const codeBlocked = "WEB_BLOCKED_URL"

func prefixes(list string) func() []netip.Prefix {
	return sync.OnceValue(func() (all []netip.Prefix) {
		for prefix := range strings.FieldsSeq(list) {
			all = append(all, netip.MustParsePrefix(prefix))
		}
		return all
	})
}

// reserved adds to what netip knows: this network, carrier-grade NAT, protocol
// assignments, Azure's host, class E and Teredo. 198.18.0.0/15 is left out, as
// proxies that answer name lookups themselves give every site an address there.
var reserved = prefixes("0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 168.63.129.16/32 240.0.0.0/4 2001::/32")

var nat64 = prefixes("64:ff9b::/96")

func within(ranges []netip.Prefix, ip netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(ip) })
}

// isPublic judges an IPv6 address that carries an IPv4 one (mapped, NAT64, 6to4) by the latter.
func isPublic(ip netip.Addr) bool {
	ip = ip.WithZone("").Unmap()
	switch b := ip.As16(); {
	case ip.Is4():
	case within(nat64(), ip):
		ip = netip.AddrFrom4([4]byte(b[12:]))
	case b[0] == 0x20 && b[1] == 0x02:
		ip = netip.AddrFrom4([4]byte(b[2:]))
	case b[0]&0xe0 != 0x20: // all of the public IPv6 internet is in 2000::/3
		return false
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !within(reserved(), ip)
}

// looksPublic judges a name that only a proxy can resolve. It is also false for
// numbers such as 127.1 and 0x7f000001, which a proxy may read as an address.
func looksPublic(name string) bool {
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(name, ".")), ".")
	last := labels[len(labels)-1]
	return len(labels) > 1 && last >= "a" && !strings.ContainsFunc(name, func(r rune) bool { return r > '~' }) &&
		!slices.Contains([]string{"localhost", "local", "localdomain", "internal", "intranet", "lan", "home", "corp", "arpa"}, last)
}

// allowance lists the local places that may be fetched: host, host:port, address or range.
type allowance []string

func (a allowance) validate() error {
	for _, entry := range a {
		if _, err := netip.ParsePrefix(entry); entry == "" || err != nil && strings.ContainsAny(entry, "/* ") {
			return fmt.Errorf("allow: %q is not a host, a host:port, an address or a range such as 10.0.0.0/8", entry)
		}
	}
	return nil
}

func (a allowance) names(host, port string) bool {
	return slices.ContainsFunc(a, func(entry string) bool {
		return strings.EqualFold(entry, host) || strings.EqualFold(entry, net.JoinHostPort(host, port))
	})
}

func (a allowance) check(ip netip.Addr, port string) error {
	inRange := func(entry string) bool {
		prefix, err := netip.ParsePrefix(entry)
		return err == nil && prefix.Contains(ip.Unmap())
	}
	if isPublic(ip) || a.names(ip.Unmap().String(), port) || slices.ContainsFunc(a, inRange) {
		return nil
	}
	return refusal(ip.String())
}

func refusal(host string) error {
	return web.Errorf(codeBlocked, "%s is a loopback, private or link-local address, which is refused unless the user lists it under web-fetch-http.allow in settings.yaml", host)
}

// guard checks every request of a fetch, so redirects too.
type guard struct {
	allow           allowance
	proxy           func(*http.Request) (*url.URL, error)
	direct, proxied *http.Transport
}

func newGuard(allow allowance, proxy func(*http.Request) (*url.URL, error)) *guard {
	g := &guard{allow: allow, proxy: proxy}
	g.direct = &http.Transport{DialContext: g.dial, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 1 << 20}
	g.proxied = &http.Transport{Proxy: proxy, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 1 << 20}
	return g
}

func (g *guard) CloseIdleConnections() {
	g.direct.CloseIdleConnections()
	g.proxied.CloseIdleConnections()
}

// dial judges the very address that is connected to, so a name can't answer one thing to a check and another to us.
func (g *guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: time.Minute}
	if host, port, _ := net.SplitHostPort(address); !g.allow.names(host, port) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			to, err := netip.ParseAddrPort(resolved)
			if err != nil {
				return err
			}
			return g.allow.check(to.Addr(), port)
		}
	}
	return dialer.DialContext(ctx, network, address)
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if through, err := g.proxy(request); err != nil {
		return nil, err
	} else if through == nil {
		return g.direct.RoundTrip(request)
	}
	if err := g.checkName(request.Context(), request.URL); err != nil {
		return nil, err
	}
	return g.proxied.RoundTrip(request)
}

// checkName is all that can be done where a proxy makes the connection.
func (g *guard) checkName(ctx context.Context, target *url.URL) error {
	host, port := target.Hostname(), target.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[target.Scheme]
	}
	if g.allow.names(host, port) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second) // behind a proxy, no name server may answer
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if len(addresses) == 0 && !looksPublic(host) {
		return refusal(host)
	}
	for _, ip := range addresses {
		if err := g.allow.check(ip.Unmap(), port); err != nil {
			return err
		}
	}
	return nil
}
