package codemode

import (
	"context"
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/quickjs"
)

// esbuild recurses without a bound, and Go cannot recover from a full stack.
// A level of nesting takes at least a byte, so the size bounds the depth.
const (
	maxProgramBytes = 100_000
	maxBrackets     = 500
)

// compile turns the body of an async TypeScript function into JavaScript for that function.
func compile(ctx context.Context, body string) (string, error) {
	if len(body) > maxProgramBytes {
		return "", syntaxError("the program has %d bytes, and the limit is %d", len(body), maxProgramBytes)
	}
	if deepestBracket(body) > maxBrackets {
		return "", syntaxError("brackets are nested more than %d deep", maxBrackets)
	}
	compiled := make(chan api.TransformResult, 1)
	go func() {
		compiled <- api.Transform("(async () => {\n"+body+"\n})", api.TransformOptions{Loader: api.LoaderTS, Target: api.ES2023, Charset: api.CharsetUTF8})
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case result := <-compiled:
		if len(result.Errors) == 0 {
			return string(result.Code), nil
		}
		problem := result.Errors[0]
		if at := problem.Location; at != nil {
			return "", syntaxError("line %d: %s\n  at: %s", at.Line-1, problem.Text, cut.Head(strings.TrimSpace(at.LineText), 200))
		}
		return "", syntaxError("%s", problem.Text)
	}
}

func syntaxError(format string, args ...any) error {
	return &quickjs.Fault{Kind: "exception", Message: "SyntaxError: " + fmt.Sprintf(format, args...)}
}

// deepestBracket counts those in strings too, which the limit leaves room for.
func deepestBracket(text string) (deepest int) {
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '(', '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ')', ']', '}':
			depth = max(depth-1, 0)
		}
	}
	return deepest
}
