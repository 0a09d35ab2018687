// Package proxy chooses a request's proxy from the environment as curl does:
// HTTPS_PROXY or HTTP_PROXY, else ALL_PROXY, unless NO_PROXY names the host.
// Requests to this machine always go direct.
package proxy

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"golang.org/x/net/http/httpproxy"
)

var choose = sync.OnceValue(func() func(*url.URL) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	all := os.Getenv(Variable("all"))
	// Desktop proxy settings export this scheme, and mean version 5.
	if address, ok := strings.CutPrefix(all, "socks://"); ok {
		all = "socks5://" + address
	}
	config.HTTPProxy, config.HTTPSProxy = cmp.Or(config.HTTPProxy, all), cmp.Or(config.HTTPSProxy, all)
	return config.ProxyFunc()
})

// For returns a request's proxy, or nil. It suits [http.Transport.Proxy].
func For(request *http.Request) (*url.URL, error) { return choose()(request.URL) }

// Variable names the variable that sets the proxy for a URL scheme.
func Variable(scheme string) string {
	for _, name := range []string{strings.ToUpper(scheme) + "_PROXY", scheme + "_proxy", "ALL_PROXY"} {
		if os.Getenv(name) != "" {
			return name
		}
	}
	return "all_proxy"
}
