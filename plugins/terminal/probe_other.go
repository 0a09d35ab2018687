//go:build !linux

package terminal

import "os"

func readsInput(*os.File) bool { return false }
