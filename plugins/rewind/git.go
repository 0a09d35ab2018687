package rewind

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/undo"
	"github.com/dsh/dsh/internal/snapshot"
)

// git runs git in root so that it writes nothing, fetches nothing, and starts no
// program that the repository names. The keys in unset are made empty as well.
func (u *service) git(root string, unset ...string) snapshot.Git {
	return func(ctx context.Context, input string, read func(*bufio.Reader) error, args ...string) error {
		processes, ok := machine.Subprocess.Lookup(u.c)
		if !ok {
			return errors.New("cannot run git, as no plugin provides the service subprocess")
		}
		env := map[string]string{
			"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_NO_REPLACE_OBJECTS": "1",
			"GIT_TERMINAL_PROMPT": "0", "NOTHING": "",
		}
		argv := []string{"git", "--no-pager", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
		for _, key := range unset {
			argv = append(argv, "--config-env="+key+"=NOTHING") // unlike -c, it takes a key with = in it
		}
		process, err := processes.Spawn(u.c, machine.SpawnSpec{
			Argv: append(argv, args...), Cwd: root, Env: env,
			Stdio: machine.Stdio{Stdin: machine.Stream{Data: input}, Stdout: machine.Stream{Pipe: true}, Stderr: machine.Stream{MaxBytes: 1 << 10}},
		})
		if err != nil {
			return err
		}
		defer context.AfterFunc(ctx, process.Terminate)()
		err = read(bufio.NewReaderSize(process.Stdout(), 64<<10))
		_ = process.Stdout().Close() // which ends a git that has more to say
		exit, waitErr := process.Done(ctx)
		if waitErr == nil && exit.ExitCode != nil && *exit.ExitCode != 0 && (err == nil || errors.Is(err, io.EOF)) {
			return fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(process.Collected().Stderr.ReadFrom(0).Text))
		}
		return cmp.Or(waitErr, err)
	}
}

// committed is a path in HEAD. It is zero for one that is not.
type committed struct{ mode, object string }

// status lists the paths that may differ from HEAD.
func (u *service) status(ctx context.Context, w *snapshot.Workspace) (map[string]committed, error) {
	prefix, err := w.Git.Text(ctx, "rev-parse", "--show-prefix")
	if err != nil {
		return nil, err
	}
	keys, err := w.Git.Text(ctx, "config", "-z", "--name-only", "--list")
	if err != nil {
		return nil, err
	}
	filters := slices.DeleteFunc(strings.Split(keys, "\x00"), func(key string) bool { return !strings.HasPrefix(key, "filter.") })
	text, err := u.git(w.Root, filters...).Text(ctx,
		"status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all", "--", ".")
	found, prefix := map[string]committed{}, strings.TrimSuffix(prefix, "\n")
	for line := range strings.SplitSeq(text, "\x00") {
		var path string
		var head committed
		if f := strings.SplitN(line, " ", 9); f[0] == "1" && len(f) == 9 {
			path, head = f[8], committed{f[3], f[6]}
		} else if f := strings.SplitN(line, " ", 11); f[0] == "u" && len(f) == 11 {
			path, head = f[10], committed{f[4], f[8]} // "ours"
		} else if f[0] == "?" {
			path = line[2:]
		}
		if head.mode == "000000" {
			head = committed{}
		}
		// A path that has left the index is listed twice, and a nested repository with a slash.
		if path, ok := strings.CutPrefix(path, prefix); ok && path != "" && !strings.HasSuffix(path, "/") && found[path].mode == "" {
			found[path] = head
		}
	}
	return found, err
}

func (u *service) Uncommitted(ctx context.Context, cwd string) (undo.Diff, error) {
	w := u.workspace(cwd)
	head, err := u.status(ctx, w)
	if err != nil {
		return undo.Diff{}, err
	}
	now := w.Look(slices.Collect(maps.Keys(head)))
	maps.DeleteFunc(now, func(path string, state snapshot.State) bool {
		return state.Kind == snapshot.Unseen || !state.HasContent() && head[path].mode == ""
	})
	if err := w.Hash(ctx, now); err != nil {
		return undo.Diff{}, err
	}
	diff := undo.Diff{Files: []undo.FileDiff{}, Notes: []string{}}
	var d differ
	var objects []string
	var tracked []int
	for i, path := range slices.Sorted(maps.Keys(now)) {
		diff.Files = append(diff.Files, describe(path, head[path].mode, stagedMode(now[path])))
		if file := &diff.Files[i]; head[path].mode == "" {
			d.compareWithHead(w, file, nil, now[path])
		} else {
			file.Omitted, objects, tracked = tooLarge, append(objects, head[path].object), append(tracked, i)
		}
	}
	err = w.Git.Blobs(ctx, objects, maxFileBytes, func(i int, old []byte) error {
		file := &diff.Files[tracked[i]]
		d.compareWithHead(w, file, old, now[file.Path])
		return ctx.Err()
	})
	diff.Files = slices.DeleteFunc(diff.Files, func(file undo.FileDiff) bool { // changed in the index only
		return file.Status == undo.Modified && file.OldMode == "" && now[file.Path].Sum.String() == head[file.Path].object
	})
	return diff, err
}

// stagedMode is the mode that git would record.
func stagedMode(state snapshot.State) string {
	if executable := state.Mode&0o100 != 0; executable {
		state.Mode = 0o755
	} else {
		state.Mode = 0o644
	}
	return gitMode(state)
}

func (d *differ) compareWithHead(w *snapshot.Workspace, file *undo.FileDiff, old []byte, state snapshot.State) {
	if file.Omitted = d.admit(state); file.Omitted != "" {
		return
	}
	now, err := w.Content(file.Path, state)
	if err != nil {
		file.Omitted = notKept
		return
	}
	// Git may have added the carriage returns on checkout, unless they are the whole change.
	if plain := bytes.ReplaceAll(now, []byte("\r\n"), []byte("\n")); len(old) > 0 && !bytes.Contains(old, []byte("\r")) && !bytes.Equal(old, plain) {
		now = plain
	}
	d.compare(file, old, now)
}
