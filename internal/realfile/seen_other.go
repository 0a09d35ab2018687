//go:build !linux

package realfile

import "errors"

func readQuickly(string, []byte) (int, error) { return 0, errors.ErrUnsupported }
