package localfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/textfile"
)

var (
	errUnread  = errors.New("it exists, and has not been read in this session; read it first")
	errStale   = errors.New("it has changed since it was read; read it again")
	errDeleted = errors.New("it has been deleted since it was read")
)

// failure gives an error its code, and a message that names the target.
func failure(verb string, target machine.Target, err error) error {
	if _, coded := errors.AsType[llm.Coded](err); coded || err == nil {
		return err
	}
	// The system's own message would name a real path or a temporary file.
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	code, cause := codeOf(err), err.Error()
	switch code {
	case machine.CodeNotFound:
		cause = "not found"
	case machine.CodeTooLarge:
		cause += "; use a command"
	}
	return machine.FileErrorf(code, "cannot %s %q: %s", verb, target.DisplayPath, cause)
}

func codeOf(err error) string {
	is := func(causes ...error) bool {
		for _, cause := range causes {
			if errors.Is(err, cause) {
				return true
			}
		}
		return false
	}
	_, irregular := errors.AsType[realfile.NotRegularError](err)
	_, large := errors.AsType[bounded.TooLarge](err)
	switch {
	case irregular:
		return machine.CodeNotRegularFile
	case large, is(textfile.ErrTooLarge):
		return machine.CodeTooLarge
	case is(fs.ErrNotExist):
		return machine.CodeNotFound
	case is(syscall.ENOTDIR):
		return machine.CodeNotDirectory
	case is(fs.ErrPermission, syscall.EROFS):
		return machine.CodePermissionDenied
	case is(textfile.ErrBinary, textfile.ErrDamaged, textfile.ErrLossy):
		return machine.CodeNotText
	case is(textfile.ErrNoMatch):
		return machine.CodeEditNotFound
	case is(textfile.ErrAmbiguous):
		return machine.CodeAmbiguousEdit
	case is(errUnread):
		return machine.CodeNotObserved
	case is(errStale, errDeleted, realfile.ErrChanged):
		return machine.CodeStaleVersion
	case is(context.Canceled, context.DeadlineExceeded):
		return machine.CodeFileAborted
	}
	return machine.CodeIOError
}

// denial keeps the policy's words, which include its hint at escalation.
func denial(err error) error {
	if err == nil {
		return nil
	}
	return machine.FileErrorf(machine.CodeSandboxDenied, "%v", err)
}
