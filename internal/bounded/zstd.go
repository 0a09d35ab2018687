package bounded

import (
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"
)

// maxWindow is the most that Zstandard's own decoder accepts by default.
const maxWindow = 128 << 20

// Expansion measures what Zstandard data expands to, without holding it.
// It counts up to any damage, so its only error is [TooLarge].
func Expansion(packed io.Reader, limit int64) (int64, error) {
	decoder, _ := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)) // the options are constant
	defer decoder.Close()
	size, err := io.Copy(io.Discard, io.LimitReader(decoder, limit+1))
	switch {
	case size > limit:
		return 0, TooLarge(limit)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return 0, TooLarge(maxWindow)
	}
	return size, nil
}
