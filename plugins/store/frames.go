package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/bounded"
)

const (
	// maxFrameBytes limits what one frame may expand to, and maxPeekBytes one that a listing reads.
	maxFrameBytes = 4 * session.MaxEventBytes
	maxPeekBytes  = 16 << 20
	// maxBlockBytes is the most that one block expands to.
	maxBlockBytes = 128 << 10
)

var errTorn = errors.New("its last write is unfinished")

// The coders' options are constant, so making one cannot fail. All sessions take
// turns at one encoder, as a frame takes far less time than a second set of tables.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(true))
		return encoder
	})
	// The pool lets an idle process give large buffers back.
	decoders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFrameBytes))
		return decoder
	}}
)

// appendFrame appends whole lines as the file holds them.
func (p logPath) appendFrame(stored, lines []byte) []byte {
	if !p.compressed() {
		return append(stored, lines...)
	}
	return encoder().EncodeAll(lines, stored)
}

// nextFrame returns the lines in the first frame of stored, in buffer if they
// need decoding, and the bytes after it. In a plain file each line is a frame.
// With errTorn come the whole lines that could be saved.
func (p logPath) nextFrame(stored, buffer []byte, limit int64) (lines, rest []byte, err error) {
	if !p.compressed() {
		end := bytes.IndexByte(stored, '\n') + 1
		if end == 0 {
			return nil, nil, errTorn
		}
		return stored[:end], stored[end:], nil
	}
	end, most, err := frameLength(stored)
	if end == 0 {
		return nil, nil, err
	}
	if most > maxPeekBytes {
		size, tooLarge := expansion(stored[:end], limit)
		if tooLarge != nil {
			return nil, nil, fmt.Errorf("once a frame is expanded, %w", tooLarge)
		}
		buffer = slices.Grow(buffer[:0], int(size)+maxBlockBytes)
	}
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	lines, failure := decoder.DecodeAll(stored[:end], buffer[:0])
	switch {
	case err != nil && errors.Is(failure, io.ErrUnexpectedEOF):
		return lines[:bytes.LastIndexByte(lines, '\n')+1], nil, err
	case err != nil:
		return nil, nil, err
	case failure != nil:
		return nil, nil, errors.New("a frame fails its check")
	}
	return lines, stored[end:], nil
}

// expansion finds what a frame expands to, or that it passes limit, without holding it.
func expansion(frame []byte, limit int64) (int64, error) {
	var header zstd.Header
	switch {
	case header.Decode(frame) != nil || !header.HasFCS:
		return bounded.Expansion(bytes.NewReader(frame), limit)
	case header.FrameContentSize > uint64(limit):
		return 0, bounded.TooLarge(limit)
	}
	return int64(header.FrameContentSize), nil // the decoder holds the frame to it
}

// checkExpansion refuses frames that together expand past maxLogBytes.
// Their headers tell, unless the log comes near that.
func checkExpansion(stored []byte) error {
	for rest, total := stored, int64(0); len(rest) > 0; {
		end, most, _ := frameLength(rest)
		if total += most; total > maxLogBytes {
			_, err := bounded.Expansion(bytes.NewReader(stored), maxLogBytes)
			return err
		}
		if end == 0 {
			break
		}
		rest = rest[end:]
	}
	return nil
}

// frameLength walks the block headers of the first frame (RFC 8878, 3.1.1), because
// the decoder does not say where a frame ends. It also gives the most that the frame expands to.
func frameLength(stored []byte) (end int, most int64, err error) {
	var header zstd.Header
	switch err := header.Decode(stored); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return 0, 0, errTorn
	case err != nil || header.Skippable:
		return 0, 0, errors.New("it has bytes that are not a frame")
	}
	const blockHeader, runLengthBlock, checksum = 3, 1, 4
	end, last := header.HeaderSize, false
	for !last && end+blockHeader <= len(stored) {
		bits := int(stored[end]) | int(stored[end+1])<<8 | int(stored[end+2])<<16
		size := bits >> 3
		if bits>>1&3 == runLengthBlock {
			size = 1
		}
		end, last, most = end+blockHeader+size, bits&1 == 1, most+maxBlockBytes
	}
	if header.HasCheckSum {
		end += checksum
	}
	if header.HasFCS {
		most = int64(min(header.FrameContentSize, maxFrameBytes+1))
	}
	if !last || end > len(stored) {
		return len(stored), most, errTorn
	}
	return end, most, nil
}
