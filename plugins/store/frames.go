package store

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/dsh/dsh/core/session"
)

// maxFrameBytes limits what one frame may expand to.
const maxFrameBytes = 4 * session.MaxEventBytes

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
func (p logPath) nextFrame(stored, buffer []byte) (lines, rest []byte, err error) {
	if !p.compressed() {
		end := bytes.IndexByte(stored, '\n') + 1
		if end == 0 {
			return nil, nil, errTorn
		}
		return stored[:end], stored[end:], nil
	}
	end, err := frameLength(stored)
	if end == 0 {
		return nil, nil, err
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

// frameLength walks the block headers of the first frame (RFC 8878, 3.1.1),
// because the decoder does not say where a frame ends.
func frameLength(stored []byte) (int, error) {
	var header zstd.Header
	switch err := header.Decode(stored); {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return 0, errTorn
	case err != nil || header.Skippable:
		return 0, errors.New("it has bytes that are not a frame")
	}
	const blockHeader, runLengthBlock, checksum = 3, 1, 4
	end := header.HeaderSize
	for last := false; !last; {
		if end+blockHeader > len(stored) {
			return len(stored), errTorn
		}
		bits := int(stored[end]) | int(stored[end+1])<<8 | int(stored[end+2])<<16
		size := bits >> 3
		if bits>>1&3 == runLengthBlock {
			size = 1
		}
		end, last = end+blockHeader+size, bits&1 == 1
	}
	if header.HasCheckSum {
		end += checksum
	}
	if end > len(stored) {
		return len(stored), errTorn
	}
	return end, nil
}
