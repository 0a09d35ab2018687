package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/grep"
	"github.com/dsh/dsh/internal/walk"
)

const (
	errorName          = "SearchError"
	codeInvalidPattern = "SEARCH_INVALID_PATTERN"
	codeFailed         = "SEARCH_FAILED"
	codeOverflow       = "SEARCH_RAW_OUTPUT_OVERFLOW"
	codeAborted        = "SEARCH_ABORTED"
)

// target is where one call searches.
type target struct {
	root    string // resolved
	shown   string // root as the caller knows it: from the working folder, if inside it
	cwd     string // resolved
	options walk.Options

	mu         sync.Mutex
	unreadable int
	firstFault string
}

// locate resolves a call's path and confines the search by the sandbox policy.
func (s *searcher) locate(ctx context.Context, call *tool.Call, path string) (*target, error) {
	policy, err := s.sandbox.ForCall(ctx, call, machine.Escalation{})
	if err != nil {
		return nil, err
	}
	cwd := call.Cwd()
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	t := &target{shown: filepath.Clean(path), cwd: cwd}
	if rel, err := filepath.Rel(cwd, path); err == nil && filepath.IsLocal(rel) {
		t.shown = rel
	}
	if resolved, err := walk.Resolve(cwd); err == nil {
		t.cwd = resolved
	}
	if t.root, err = s.resolveReadable(policy, filepath.Clean(path)); errors.Is(err, fs.ErrNotExist) {
		return nil, tool.Errorf(errorName, codeFailed, "cannot search %s: no such file or directory", t.shown)
	} else if err != nil {
		return nil, err
	}
	t.options = walk.Options{Deny: s.denier(policy), Cache: &s.remember().folders, Unreadable: t.noteUnreadable}
	return t, nil
}

// resolveReadable judges a missing path by its nearest ancestor, so that an
// error does not tell which names exist in a hidden folder.
func (s *searcher) resolveReadable(policy machine.Policy, path string) (string, error) {
	resolved, err := walk.Resolve(path)
	if err == nil {
		return resolved, s.sandbox.CheckRead(policy, resolved)
	}
	if parent := filepath.Dir(path); parent != path {
		if _, err := s.resolveReadable(policy, parent); err != nil {
			return "", err
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return "", tool.Errorf(errorName, codeFailed, "cannot search %s: %v", path, cause(err))
}

// denier is asked about every file, so it works from the policy's list. The
// kernel's own folders change too fast for any list.
func (s *searcher) denier(policy machine.Policy) func(string) bool {
	hidden := s.sandbox.Hidden(policy)
	return func(path string) bool {
		if within(path, "/proc") || within(path, "/dev") {
			return s.sandbox.CheckRead(policy, path) != nil
		}
		return slices.ContainsFunc(hidden, func(root string) bool { return within(path, root) })
	}
}

func within(path, root string) bool {
	if len(path) < len(root) || len(path) > len(root) && path[len(root)] != filepath.Separator {
		return false
	}
	return path[:len(root)] == root || runtime.GOOS != "linux" && strings.EqualFold(path[:len(root)], root)
}

// show turns a path from the root into one that the other tools accept.
func (t *target) show(rel string) string { return filepath.Join(t.shown, rel) }

func (t *target) include(glob string) (err error) {
	if t.options.Include, err = walk.ParseGlob(filepath.ToSlash(glob), t.cwd); err != nil {
		return tool.Errorf(errorName, codeInvalidPattern, "%v", err)
	}
	return nil
}

func (t *target) noteUnreadable(rel string, err error) {
	fault := fmt.Sprintf("%s: %v", t.show(rel), cause(err))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unreadable++; t.unreadable == 1 || fault < t.firstFault {
		t.firstFault = fault
	}
}

// warning says what a finished search had to pass over.
func (t *target) warning() string {
	if t.unreadable == 0 {
		return ""
	}
	return fmt.Sprintf("%s could not be read, such as %s.", count(t.unreadable, "path", "paths"), t.firstFault)
}

func cause(err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withPath.Err
	}
	return err
}

// failure gives the error of a search its code.
func (s *searcher) failure(ctx context.Context, t *target, err error) error {
	switch {
	case ctx.Err() != nil:
		return tool.Errorf(errorName, codeAborted, "the search was cancelled or ran out of time; try a narrower path")
	case errors.Is(err, grep.ErrTooMany):
		return tool.Errorf(errorName, codeOverflow, "the results pass %d bytes; narrow the pattern or the path", s.RawOutputMaxBytes)
	}
	return tool.Errorf(errorName, codeFailed, "cannot search %s: %v", t.shown, cause(err))
}
