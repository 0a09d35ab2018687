package subprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// pieceBytes is the most that one read returns: the size of a pipe on Linux.
const pieceBytes = 64 << 10

func (p *process) output(stream string) io.ReadCloser {
	return map[string]io.ReadCloser{"stdout": p.stdout, "stderr": p.stderr}[stream]
}

func (p *process) ReadPipe(ctx context.Context, stream string) ([]byte, error) {
	pipe := p.output(stream)
	if pipe == nil {
		return nil, fmt.Errorf("%s is not a pipe", stream)
	}
	defer context.AfterFunc(ctx, func() { p.ClosePipe(stream) })()
	piece := make([]byte, pieceBytes)
	n, err := pipe.Read(piece)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrClosed) {
		p.ClosePipe(stream)
		return nil, nil
	}
	return piece[:n], err
}

func (p *process) WritePipe(ctx context.Context, data []byte) error {
	if p.stdin == nil {
		return errors.New("stdin is not a pipe")
	}
	defer context.AfterFunc(ctx, func() { p.ClosePipe("stdin") })()
	_, err := p.stdin.Write(data)
	return err
}

func (p *process) ClosePipe(stream string) {
	var pipe io.Closer = p.output(stream)
	if stream == "stdin" {
		pipe = p.stdin
	}
	if pipe != nil {
		_ = pipe.Close() // it may be closed already
	}
}
