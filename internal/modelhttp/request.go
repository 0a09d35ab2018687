package modelhttp

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
)

const (
	getWait     = 20 * time.Second
	maxDocument = 16 << 20
)

// Bearer returns the headers that carry a route's key, if it has one, as a bearer token.
func Bearer(route *llm.Route) http.Header {
	if route.Key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + route.Key}}
}

// CacheControl is Anthropic's mark for the end of what is to be cached, or nothing.
func CacheControl(route *llm.Route) string {
	switch {
	case route.CacheRetention == "none":
		return ""
	case route.CacheRetention == "long" && route.Compat.SupportsLongCacheRetention:
		return `{"type":"ephemeral","ttl":"1h"}`
	}
	return `{"type":"ephemeral"}`
}

// Unencodable is the chunk that ends a request which could not be written.
func Unencodable(err error) llm.Chunk {
	return llm.Failed(llm.Fail(llm.CodeInvalidRequest, "the request cannot be encoded: %v", err))
}

// Get sends a call that has no body and decodes the JSON that answers it.
func (call *Call) Get(ctx context.Context, into any) error {
	x := &exchange{Call: call, patience: cmp.Or(call.Route.Timeout, getWait)}
	limited, cancel := context.WithTimeoutCause(ctx, x.patience, errSilent)
	defer cancel()
	if err := x.send(limited, http.MethodGet, "application/json", func() error { return x.document(into) }); err != nil {
		return x.explain(ctx, cmp.Or(context.Cause(limited), err))
	}
	return nil
}

func (x *exchange) document(into any) error {
	body, err := bounded.All(x.response.Body, maxDocument)
	switch {
	case x.response.StatusCode/100 != 2:
		return x.refusal(body[:min(len(body), maxErrorBody)])
	case errors.Is(err, bounded.TooLarge(maxDocument)):
		return llm.Fail(llm.CodeMalformedResponse, "what %s answered is refused: %v", x.address(), err)
	case err == nil && jsonx.Unmarshal(body, into) != nil:
		return llm.Fail(llm.CodeMalformedResponse, "what %s answered is not the JSON expected; %s", x.address(), x.urlAdvice())
	}
	return err
}
