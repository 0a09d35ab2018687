package modelhttp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/proxy"
	"github.com/dsh/dsh/internal/sse"
)

// maxMessage is the length in characters of the longest failure.
const maxMessage = 700

var errSilent = errors.New("silence")

// endpoint adds path to a base URL, keeping its query. A base that already ends with path stays as it is.
func endpoint(base *url.URL, path string) *url.URL {
	if strings.HasSuffix(base.Path, path) {
		return base
	}
	full := *base
	if full.Path = strings.TrimRight(full.Path, "/") + path; full.RawPath != "" {
		full.RawPath = strings.TrimRight(full.RawPath, "/") + path
	}
	return &full
}

// public leaves out the parts of a URL that may be secret.
func public(u *url.URL) string { return u.Scheme + "://" + u.Host + u.EscapedPath() }

func (x *exchange) address() string { return public(x.request.URL) }

func (x *exchange) urlAdvice() string {
	if strings.Contains(x.request.URL.Path, "/v1") {
		return fmt.Sprintf("check %s and the provider's api", x.Route.URLOrigin)
	}
	return fmt.Sprintf("check %s, which for most providers ends in /v1", x.Route.URLOrigin)
}

// refusal explains a response whose status is not success.
func (x *exchange) refusal(body []byte) *llm.Failure {
	status := x.response.StatusCode
	report := parseReport(body)
	failure := llm.Fail(report.classify(status), "HTTP %d: %s", status, cmp.Or(report.message, http.StatusText(status)))
	failure.Status = status
	if location, err := x.response.Location(); err == nil && status/100 == 3 {
		failure.Message = fmt.Sprintf("HTTP %d: %s redirects to %s, where the request and its key are not sent on; if you trust that address, put it in %s",
			status, x.address(), public(location), x.Route.URLOrigin)
	}
	return failure
}

// explain gives any error as one line that names the provider and says what to change.
func (x *exchange) explain(ctx context.Context, err error) *llm.Failure {
	failure := x.classify(ctx, err)
	failure.Message = x.Route.Model.Provider + ": " + oneLine(x.redact(failure.Message))
	if advice := x.advice(failure); advice != "" {
		failure.Message = strings.TrimSuffix(failure.Message, ".") + "; " + advice
	}
	if x.response != nil {
		h := x.response.Header
		failure.RequestID = oneLine(x.redact(cmp.Or(h.Get("X-Request-Id"), h.Get("X-Deepseek-Request-Id"), h.Get("Request-Id"))))
		failure.RetryAfterMs = retryAfter(h)
	}
	return failure
}

func (x *exchange) advice(failure *llm.Failure) string {
	switch {
	case failure.Code == llm.CodeAuth && x.Route.Key == "":
		return "no key was sent: set " + x.Route.KeyOrigin
	case failure.Code == llm.CodeAuth:
		return "check the key in " + x.Route.KeyOrigin
	case failure.Code == llm.CodeQuota:
		return "add credit to the account or choose another provider"
	case failure.Code == CodeWrongProtocol:
		return "change the provider's api, or " + x.Route.URLOrigin
	case failure.Status == http.StatusProxyAuthRequired:
		return "put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY"
	case failure.Status == http.StatusNotFound && strings.Contains(strings.ToLower(failure.Message), "model"):
		return fmt.Sprintf("check the model id %q", x.Route.Model.ID)
	case failure.Status == http.StatusNotFound || failure.Status == http.StatusMethodNotAllowed:
		return fmt.Sprintf("nothing is served at %s: %s", x.address(), x.urlAdvice())
	}
	return ""
}

func (x *exchange) classify(ctx context.Context, err error) *llm.Failure {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text holds the whole URL
	}
	failure, known := errors.AsType[*llm.Failure](err)
	network, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case ctx.Err() != nil:
		return llm.Fail(llm.CodeAborted, "the request was cancelled")
	case known:
		return failure
	case errors.Is(err, errSilent):
		return llm.Fail(llm.CodeTimeout, "nothing came from %s for %v; a slow server needs a larger streamIdleTimeoutMs or timeoutMs", x.address(), x.patience)
	case errors.Is(err, sse.ErrTooLarge):
		return llm.Fail(llm.CodeMalformedResponse, "%v", err)
	case untrusted:
		return llm.Fail("CERTIFICATE", "%v; if you trust the server, name its authority in SSL_CERT_FILE", err)
	case errors.Is(err, http.ErrSchemeMismatch):
		return llm.Fail(llm.CodeInvalidConfig, "%s does not speak HTTPS; change %s", x.address(), x.Route.URLOrigin)
	case x.response != nil && errors.Is(err, io.ErrUnexpectedEOF):
		return llm.Fail(llm.CodeTransport, "the connection closed before the reply was finished")
	case x.response != nil:
		return llm.Fail(llm.CodeTransport, "the connection failed before the reply was finished: %v", err)
	}
	if through, _ := proxy.For(x.request); through != nil {
		if network != nil && network.Op == "proxyconnect" {
			err = network.Err
		}
		return llm.Fail(llm.CodeTransport, "cannot reach %s through the proxy %s: %v; start the proxy or unset %s",
			x.request.URL.Host, through.Host, err, proxy.Variable(x.request.URL.Scheme))
	}
	return llm.Fail(llm.CodeTransport, "cannot reach %s: %v; check the network and %s", x.address(), err, x.Route.URLOrigin)
}

// redact removes what a server may echo of the key, the configured headers and the URL's secrets.
func (x *exchange) redact(text string) string {
	secrets := []string{x.Route.Key}
	for _, value := range x.Route.Headers {
		secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
	}
	if x.request != nil {
		password, _ := x.request.URL.User.Password()
		secrets = append(secrets, password)
		for _, values := range x.request.URL.Query() {
			secrets = append(secrets, values...)
		}
	}
	for i, secret := range secrets {
		// Shorter values are plain words, and hiding them would garble the text.
		if len(secret) >= 8 || i == 0 && len(secret) >= 4 {
			text = strings.NewReplacer(secret, "[redacted]", url.QueryEscape(secret), "[redacted]").Replace(text)
		}
	}
	return text
}

// oneLine makes a server's text safe for a terminal, and short.
func oneLine(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	text = strings.Join(words, " ")
	if short := fmt.Sprintf("%.*s", maxMessage, text); short != text {
		return short + "…"
	}
	return text
}

// retryAfter is the wait in milliseconds that a response asks for, or zero.
func retryAfter(h http.Header) float64 {
	ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64)
	if err != nil {
		ms, err = strconv.ParseFloat(h.Get("Retry-After"), 64)
		ms *= 1000
	}
	if at, dateErr := http.ParseTime(h.Get("Retry-After")); err != nil && dateErr == nil {
		// The server's own clock is the one that its date refers to.
		now, err := http.ParseTime(h.Get("Date"))
		if err != nil {
			now = time.Now()
		}
		ms = float64(at.Sub(now).Milliseconds())
	}
	if ms > 0 && !math.IsInf(ms, 0) {
		return ms
	}
	return 0
}
