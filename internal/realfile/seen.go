package realfile

import (
	"errors"
	"io"
	"slices"
)

// ReadSeen reads what the caller has just seen to be a regular file of that size,
// into buffer if that has room. It fails with [ErrChanged] if the file has grown.
func ReadSeen(path string, size int64, buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], int(size)+1)[:size+1]
	if n, err := readQuickly(path, buffer); err == nil && int64(n) == size {
		return buffer[:n], nil
	}
	file, _, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	n, err := io.ReadFull(file, buffer)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return buffer[:n], nil
	}
	return nil, errors.Join(err, ErrChanged)
}
