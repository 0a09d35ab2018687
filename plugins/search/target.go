package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/confine"
	"github.com/dsh/dsh/internal/grep"
	"github.com/dsh/dsh/internal/realfile"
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
	path = realfile.Join(call.Cwd(), path)
	t := &target{shown: filepath.Clean(path)}
	if t.root, err = walk.Resolve(path); err != nil {
		return nil, s.failure(ctx, t, err)
	}
	if err := s.sandbox.CheckRead(policy, t.root); err != nil {
		return nil, err
	}
	if same, _ := walk.Resolve(t.shown); same != t.root { // ".." came after a link
		t.shown = t.root
	}
	if rel, inside := realfile.Below(call.Cwd(), t.shown); inside {
		t.shown = rel
	}
	t.cwd, _ = walk.Resolve(call.Cwd()) // without it, globs start from the root alone
	t.options = s.confined(policy, t.root)
	t.options.Cache, t.options.Unreadable = &s.remember().folders, t.noteUnreadable
	return t, nil
}

// confined keeps a walk from root within the policy. That is slow to ask, so
// under root it is asked only about what may lie in a place that it lists.
func (s *searcher) confined(policy machine.Policy, root string) (options walk.Options) {
	hidden := slices.DeleteFunc(slices.Clone(s.sandbox.Hidden(policy)), func(place string) bool {
		return !startsWith(place, root) && !startsWith(root, place)
	})
	if len(hidden) == 0 {
		options.Cleared = root
	}
	options.Deny = func(path string) bool {
		unlisted := confine.Within(path, root) && !slices.ContainsFunc(hidden, func(place string) bool { return startsWith(path, place) })
		return !unlisted && s.sandbox.CheckRead(policy, path) != nil
	}
	return options
}

// startsWith ignores case, as some file systems do.
func startsWith(path, prefix string) bool {
	return len(path) >= len(prefix) && strings.EqualFold(path[:len(prefix)], prefix)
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
