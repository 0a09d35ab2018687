package web

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// The addresses and names in these two tests are only classified, never connected to or looked up.
func TestWhichAddressesArePublic(t *testing.T) {
	for want, list := range map[bool]string{
		true: "203.0.113.7 172.32.0.1 198.18.0.5 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107 2002:cb00:7107::1",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
			:: ::1 fe80::1 fe80::1%eth0 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 ::ffff:0:a00:1
			64:ff9b::7f00:1 64:ff9b::a00:1%eth0 64:ff9b:1::1 2002:a00:1::1 2001::1`,
	} {
		for address := range strings.FieldsSeq(list) {
			if isPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: public should be %v", address, want)
			}
		}
	}
}

func TestWhichNamesLookPublic(t *testing.T) {
	for want, list := range map[bool]string{
		true:  "example.com EXAMPLE.COM. 1.example.xn--fiqs8s",
		false: "localhost a.localhost. wiki db.internal 127.1 2130706433 0x7f.0x1 0177.0.0.1 １２７.０.０.１ a..",
	} {
		for name := range strings.FieldsSeq(list) {
			if looksPublic(name) != want {
				t.Errorf("%s: public should be %v", name, want)
			}
		}
	}
}

func TestALocalProxyIsUsedButOpensNoLocalAddress(t *testing.T) {
	var asked atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer proxy.Close()
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	through, _ := url.Parse(proxy.URL)
	for _, allow := range []allowance{nil, {target.Listener.Addr().String()}} {
		client := http.Client{Transport: newGuard(allow, http.ProxyURL(through))}
		response, err := client.Get(target.URL)
		if err == nil {
			_ = response.Body.Close()
		}
		if (err == nil) != (allow != nil) || int(asked.Load()) != len(allow) {
			t.Errorf("allowing %v: %v, and the proxy was asked %d times", allow, err, asked.Load())
		}
	}
}
