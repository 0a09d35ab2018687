package llm

import (
	"context"
	"errors"
	"fmt"
)

// Failure is an error with a stable code.
type Failure struct {
	Message      string  `json:"message"`
	Code         string  `json:"code"`
	Status       int     `json:"status,omitzero"`
	RetryAfterMs float64 `json:"providerRetryAfterMs,omitzero"`
	RequestID    string  `json:"requestId,omitzero"`
}

// The codes that more than one plugin acts on.
const (
	CodeAborted           = "ABORTED"
	CodeAuth              = "AUTH"
	CodeContextExceeded   = "CONTEXT_WINDOW_EXCEEDED"
	CodeEmptyResponse     = "EMPTY_RESPONSE"
	CodeInvalidConfig     = "INVALID_CONFIG"
	CodeInvalidRequest    = "INVALID_REQUEST"
	CodeMalformedResponse = "MALFORMED_RESPONSE"
	CodeMissingCredential = "MISSING_CREDENTIAL"
	CodeNoAdapter         = "NO_ADAPTER"
	CodeQuota             = "QUOTA"
	CodeRateLimit         = "RATE_LIMIT"
	CodeServer            = "SERVER"
	CodeStreamClosed      = "STREAM_CLOSED"
	CodeTimeout           = "TIMEOUT"
	CodeTransport         = "TRANSPORT"
	CodeUnknown           = "UNKNOWN"
)

// Fail returns a failure with a formatted message.
func Fail(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (f *Failure) Error() string { return f.Message }

// ErrorCode implements [Coded].
func (f *Failure) ErrorCode() string { return f.Code }

// Coded is an error with a code that programs can act on.
type Coded interface {
	error
	ErrorCode() string
}

// FailureOf gives any error as a failure, keeping its code and whole message.
func FailureOf(err error) *Failure {
	failure := Failure{Code: CodeUnknown}
	if inner, ok := errors.AsType[*Failure](err); ok {
		failure = *inner
	} else if coded, ok := errors.AsType[Coded](err); ok && coded.ErrorCode() != "" {
		failure.Code = coded.ErrorCode()
	} else if errors.Is(err, context.Canceled) {
		failure.Code = CodeAborted
	}
	failure.Message = err.Error()
	return &failure
}
