package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/core/web"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/proxy"
	"github.com/dsh/dsh/internal/textfile"
	"github.com/dsh/dsh/kernel"
)

// FetchConfig is the config of the row web-fetch-http, and its section of the settings.
type FetchConfig struct {
	// Allow lists the local hosts, host:ports, addresses and ranges that may be fetched.
	Allow            []string `json:"allow,omitzero"`
	MaxURLLength     int      `json:"maxUrlLength"`
	MaxResponseBytes int      `json:"maxResponseBytes"`
	MaxBodyChars     int      `json:"maxBodyChars"`
	TimeoutMs        float64  `json:"timeoutMs"`
	MaxRedirects     int      `json:"maxRedirects"`
	UserAgent        string   `json:"userAgent"`
}

// Validate refuses limits that are not positive and a malformed allow list.
func (c FetchConfig) Validate() error {
	if min(c.MaxURLLength, c.MaxResponseBytes, c.MaxBodyChars, c.MaxRedirects+1) <= 0 || c.TimeoutMs <= 0 {
		return errors.New("the limits and timeoutMs must be positive")
	}
	return allowance(c.Allow).validate()
}

// HTTPFetch is the row web-fetch-http.
var HTTPFetch = kernel.Define(kernel.Spec[FetchConfig]{
	Name:  "@deepseek-ai/dsh-web-fetch-http",
	Needs: []kernel.Dep{web.Service},
	Defaults: FetchConfig{
		MaxURLLength: 2048, MaxResponseBytes: 5_000_000, MaxBodyChars: 100_000, TimeoutMs: 30_000, MaxRedirects: 5,
		UserAgent: "Mozilla/5.0 (compatible; dsh)",
	},
	Setup: func(c *kernel.Context, row FetchConfig) error {
		config, err := settings.Bind(c, "web-fetch-http", row)
		if err == nil {
			_, err = web.Service.Get(c).RegisterFetchProvider(c, &fetcher{config})
		}
		return err
	},
})

type fetcher struct{ config func() *FetchConfig }

func (*fetcher) ID() string      { return "http" }
func (*fetcher) Available() bool { return true }
func (*fetcher) isShipped()      {}

func (f *fetcher) Fetch(ctx context.Context, request web.FetchRequest) (web.FetchResult, error) {
	config := f.config()
	limit := time.Duration(min(config.TimeoutMs, 1<<31)) * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, limit, web.Errorf("WEB_FETCH_TIMEOUT", "the page did not arrive within %v", limit))
	defer cancel()
	result, err := config.get(ctx, strings.TrimSpace(request.URL))
	if err == nil {
		return result, nil
	} else if ctx.Err() != nil {
		return result, context.Cause(ctx)
	} else if coded, ok := errors.AsType[*tool.Error](err); ok {
		return result, coded
	}
	return result, web.Errorf(codeProvider, "%v", err)
}

func (c *FetchConfig) checkURL(u *url.URL) error {
	switch {
	case len(u.String()) > c.MaxURLLength:
		return web.Errorf("WEB_INVALID_URL", "the URL is longer than %d characters", c.MaxURLLength)
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return web.Errorf("WEB_INVALID_URL", "%q does not start with https:// or http:// and a host", u.Redacted())
	case u.User != nil:
		return web.Errorf(codeBlocked, "a URL with a user or password is refused")
	}
	return nil
}

func (c *FetchConfig) get(ctx context.Context, address string) (result web.FetchResult, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return result, web.Errorf("WEB_INVALID_URL", "%s", cut.Head(err.Error(), 300))
	}
	if err := c.checkURL(request.URL); err != nil {
		return result, err
	}
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20")
	request.Header.Set("User-Agent", c.UserAgent)
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	client := &http.Client{
		Transport: newGuard(c.Allow, proxy.For),
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) > c.MaxRedirects {
				return web.Errorf("WEB_REDIRECT_BLOCKED", "the page redirects more than %d times", c.MaxRedirects)
			}
			return c.checkURL(next.URL)
		},
	}
	defer client.CloseIdleConnections()
	response, err := client.Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	return c.read(response)
}

func (c *FetchConfig) read(response *http.Response) (web.FetchResult, error) {
	result := web.FetchResult{URL: response.Request.URL.String(), StatusCode: response.StatusCode}
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(c.MaxResponseBytes)+1)) // counted after decompression
	if err != nil {
		return result, err
	}
	result.Truncated, data = len(data) > c.MaxResponseBytes, cut.Head(data, c.MaxResponseBytes)
	declared, sniffed := strings.ToLower(response.Header.Get("Content-Type")), http.DetectContentType(data)
	if !strings.HasPrefix(declared, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return result, web.Errorf("WEB_UNSUPPORTED_CONTENT_TYPE", "%s is %s, not text", result.URL, sniffed)
	}
	// The library's guess for a page that declares nothing looks only at its first kilobyte.
	if encoding, _, certain := charset.DetermineEncoding(data, declared); certain || !utf8.Valid(data) {
		if data, err = encoding.NewDecoder().Bytes(data); err != nil {
			return result, err
		}
	}
	body := web.FetchBody{Kind: web.Text, Content: strings.TrimPrefix(string(data), "\ufeff")}
	if strings.Contains(declared, "html") || declared == "" && strings.Contains(sniffed, "html") {
		if body.Kind = web.HTML; len(body.Content) > c.MaxBodyChars { // cut as HTML, a large page would be all scripts
			body = web.FetchBody{Kind: web.Text, Content: markdown(body.Content, result.URL)}
		}
	}
	var clipped bool
	body.Content, clipped = textfile.Clip(body.Content, c.MaxBodyChars)
	result.Body, result.Truncated = body, result.Truncated || clipped
	return result, nil
}
