package lsp

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/dsh/dsh/internal/cut"
)

const maxHeaders = 100

// codec frames messages, and refuses one above the limit before reading it.
type codec struct {
	jsonrpc2.VSCodeObjectCodec
	limit int
	fail  func(error)
}

func (c codec) ReadObject(stream *bufio.Reader, v any) error {
	length := -1
	for headers := 0; ; headers++ {
		line, err := stream.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) || headers > maxHeaders {
			return c.malformed(fmt.Errorf("a header is too long, or a message has more than %d", maxHeaders))
		} else if err != nil {
			return err
		}
		name, value, ok := strings.Cut(strings.TrimSpace(string(line)), ":")
		if name == "" {
			break
		} else if !ok {
			return c.malformed(fmt.Errorf("%q is no header", cut.Head(name, 100)))
		}
		if strings.EqualFold(name, "Content-Length") {
			length, _ = strconv.Atoi(strings.TrimSpace(value))
		}
	}
	if length <= 0 || length > c.limit {
		return c.malformed(fmt.Errorf("a message must have 1 to %d bytes (maxMessageBytes), not %d", c.limit, length))
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(stream, body); err != nil {
		return err
	}
	if err := json.Unmarshal(body, v); err != nil {
		return c.malformed(err)
	}
	return nil
}

func (c codec) malformed(err error) error {
	c.fail(fmt.Errorf("it broke the protocol: %w", err))
	return err
}
