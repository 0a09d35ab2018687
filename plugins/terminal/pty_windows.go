package terminal

import (
	"errors"
	"os"
)

var errNoPTY = errors.New("terminals are not supported on Windows")

func maxInputLine() int                                 { return 0 }
func openPTY(uint16, uint16) (_, _ *os.File, err error) { return nil, nil, errNoPTY }
func foreground(*os.File) (int, error)                  { return 0, errNoPTY }
func signalGroup(int, string) error                     { return errNoPTY }
