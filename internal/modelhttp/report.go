package modelhttp

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// CodeWrongProtocol is a reply in another protocol than the one configured.
const CodeWrongProtocol = "WRONG_PROTOCOL"

// report is a provider's account of an error.
type report struct {
	message string
	// kinds holds the codes and types that came with it.
	kinds  string
	status int
}

// Reported is the failure for an error that a provider sent after status 200.
func Reported(body []byte) *llm.Failure {
	r := parseReport(body)
	return llm.Fail(r.classify(cmp.Or(r.status, r.impliedStatus())), "%s", cmp.Or(r.message, "an error without a message"))
}

func parseReport(body []byte) report {
	var r report
	var value any
	body = bytes.TrimSpace(body)
	if bytes.HasPrefix(body, []byte("<")) {
		return report{message: pageTitle(body)}
	}
	if jsonx.Unmarshal(body, &value) == nil {
		r.read(value)
	}
	r.message = cmp.Or(r.message, string(body))
	return r
}

// read gathers from the shapes in use: nested under error or detail, flat, or in a list.
func (r *report) read(value any) {
	switch value := value.(type) {
	case string:
		if !strings.Contains(r.message, value) {
			r.message = strings.TrimPrefix(r.message+": "+value, ": ")
		}
	case []any:
		if len(value) > 0 {
			r.read(value[0])
		}
	case map[string]any:
		for _, key := range []string{"code", "type", "status"} {
			kind := fmt.Sprint(value[key])
			if status, _ := strconv.Atoi(kind); status >= 400 && status < 600 {
				r.status = status
			}
			r.kinds += " " + kind
		}
		for _, key := range []string{"error", "message", "msg", "detail", "metadata", "raw"} {
			r.read(value[key])
		}
	}
}

func (r *report) mentions(phrases ...string) bool {
	text := strings.NewReplacer("_", " ", "-", " ").Replace(strings.ToLower(r.message + r.kinds))
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// impliedStatus stands in for the status of an error that came without one.
func (r *report) impliedStatus() int {
	switch {
	case r.mentions("authentication", "invalid api key", "permission error", "unauthorized"):
		return http.StatusUnauthorized
	case r.mentions("rate limit", "too many requests"):
		return http.StatusTooManyRequests
	case r.mentions("invalid request", "bad request", "content filter", "content policy"):
		return http.StatusBadRequest
	}
	return http.StatusInternalServerError
}

func (r *report) classify(status int) string {
	switch {
	case status == http.StatusPaymentRequired || r.isBilling():
		return llm.CodeQuota
	case status == http.StatusUnauthorized || status == http.StatusForbidden || r.mentions("api key not valid", "valid api key"):
		return llm.CodeAuth
	case status == http.StatusTooManyRequests:
		return llm.CodeRateLimit
	case r.mentions("context length", "context window", "context size", "context limit", "maximum context", "prompt is too long", "input is too long",
		"maximum prompt length", "exceeds the maximum number of tokens", "exceeded model token limit", "reduce the length of the messages"):
		return llm.CodeContextExceeded
	case status == http.StatusRequestTimeout:
		return llm.CodeTimeout
	case status >= 500:
		return llm.CodeServer
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return llm.CodeInvalidRequest
	}
	return "HTTP_" + strconv.Itoa(status)
}

func (r *report) isBilling() bool {
	// Gemini words a limit per minute like a spent quota, but says when to come back.
	if r.mentions("retry in", "try again in", "per minute") {
		return false
	}
	return r.mentions("insufficient balance", "insufficient quota", "insufficient credit", "insufficient funds", "insufficient user quota",
		"exceeded your current quota", "exceeded current quota", "credit balance", "out of credits", "billing hard limit", "billing error",
		"billing not active", "quota exhausted", "usage limit", "spend limit", "overdue", "arrearage", "余额不足", "额度不足", "额度已用尽", "欠费")
}

// pageTitle is the gist of an HTML page.
func pageTitle(page []byte) string {
	_, rest, _ := bytes.Cut(page, []byte("<title>"))
	title, _, _ := bytes.Cut(rest, []byte("<"))
	return string(title)
}

// Misfit explains a frame that a protocol could not decode.
func Misfit(protocol string, data []byte, err error) error {
	switch value := jsontext.Value(data); {
	case !value.IsValid(jsonx.Options):
		return ErrNotJSON
	case value.Kind() == '[' && bytes.Contains(data, []byte(`"error"`)):
		return Reported(data)
	}
	return llm.Fail(CodeWrongProtocol, "the reply is not in the %s protocol (%v)", protocol, err)
}

// WrongProtocol is the failure for a reply in another known protocol.
func WrongProtocol(got, want string) error {
	return llm.Fail(CodeWrongProtocol, "the server answers in %s, not %s", got, want)
}
