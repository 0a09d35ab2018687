package localfs_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/kernel"
	"github.com/dsh/dsh/plugins/localfs"
)

type fixture struct {
	testing.TB
	machine.FileSystem
	root *kernel.Context
	dir  string
}

func start(t testing.TB) fixture {
	k, dir := kernel.New(slog.Default()), t.TempDir()
	t.Cleanup(func() { _ = k.Close(context.Background()) })
	k.Root().Mount(localfs.Unconfined, kernel.Options{Config: map[string]any{"cwd": dir, "maxFileBytes": 1000, "diffBasisMaxBytes": 500}})
	err := k.Settle(t.Context())
	fs, ok := machine.FS.Lookup(k.Root())
	if !ok {
		t.Fatalf("no file system: %v", err)
	}
	return fixture{t, fs, k.Root(), dir}
}

func (f fixture) target(path string) machine.Target {
	target, err := f.Resolve(f.Context(), path, machine.ResolveOptions{})
	f.expect(err, "")
	return target
}

func (f fixture) put(path, content string) machine.Target {
	f.expect(os.WriteFile(filepath.Join(f.dir, path), []byte(content), 0o666), "")
	return f.target(path)
}

// expect checks an error's code; "" stands for no error.
func (f fixture) expect(err error, code string) {
	f.Helper()
	if err != nil && llm.FailureOf(err).Code != code || (err == nil) != (code == "") {
		f.Fatalf("got %v, want the code %q", err, code)
	}
}

func (f fixture) holds(target machine.Target, want string) {
	f.Helper()
	if got, err := os.ReadFile(target.Key); string(got) != want {
		f.Errorf("the file holds %q, %v; want %q", got, err, want)
	}
}

func second[T any](_ T, err error) error { return err }

func TestCodes(t *testing.T) {
	f, ctx := start(t), t.Context()
	text, binary, large, absent := f.put("text", "a a"), f.put("binary", "a\x00"), f.put("large", strings.Repeat("a", 1001)), f.target("absent")
	edit := machine.Edit{OldString: "a", NewString: "b"}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()

	f.expect(second(f.ReadText(ctx, absent)), machine.CodeNotFound)
	f.expect(second(f.ReadText(ctx, binary)), machine.CodeNotText)
	f.expect(second(f.ReadText(ctx, large)), machine.CodeTooLarge)
	f.expect(second(f.ReadText(ctx, f.target("."))), machine.CodeNotRegularFile)
	f.expect(second(f.ReadText(ctx, machine.Target{Key: f.dir + "/../" + filepath.Base(f.dir) + "/text"})), machine.CodeIOError)
	f.expect(second(f.ReadBytes(ctx, binary, 2)), "")
	f.expect(second(f.ReadBytes(ctx, binary, 1)), machine.CodeTooLarge)
	f.expect(second(f.ListDir(ctx, text)), machine.CodeNotDirectory)
	f.expect(second(f.Resolve(ctx, " ", machine.ResolveOptions{})), machine.CodeNotFound)
	f.expect(second(f.EditText(ctx, text, edit, nil, nil)), machine.CodeAmbiguousEdit)
	f.expect(second(f.EditText(ctx, text, machine.Edit{OldString: "z"}, nil, nil)), machine.CodeEditNotFound)
	f.expect(second(f.EditText(ctx, text, edit, &machine.Intent{Version: "other"}, nil)), machine.CodeStaleVersion)
	f.expect(second(f.EditText(ctx, absent, edit, nil, nil)), machine.CodeNotFound)
	f.expect(second(f.EditText(ctx, binary, edit, nil, nil)), machine.CodeNotText)
	f.expect(second(f.EditText(ctx, large, edit, nil, nil)), machine.CodeTooLarge)
	f.expect(second(f.WriteText(ctx, text, "", &machine.Intent{Kind: machine.CreateIfAbsent}, nil)), machine.CodeNotObserved)
	f.expect(second(f.WriteText(ctx, absent, "", &machine.Intent{Kind: machine.ReplaceIfVersion}, nil)), machine.CodeStaleVersion)
	f.expect(second(f.WriteText(cancelled, text, "", nil, nil)), machine.CodeFileAborted)
	f.holds(text, "a a")
}

func TestAWriteReportsWhatItReplaced(t *testing.T) {
	f := start(t)
	target := f.put("f", "\uFEFFa\r\n")
	written, err := f.WriteText(f.Context(), target, "b\n", nil, nil)
	info, failure := f.Stat(f.Context(), target)
	f.expect(errors.Join(err, failure), "")
	if written.Operation != machine.Updated || *written.Before != "a\n" || written.After != "b\n" || written.Version != info.Version {
		t.Errorf("got %+v and %+v", written, info)
	}
	for _, content := range []string{"\x00", strings.Repeat("a", 500)} {
		if written, err := f.WriteText(f.Context(), f.put("f", content), "b", nil, nil); err != nil || written.Before != nil {
			t.Errorf("over %.5q: got %+v, %v", content, written, err)
		}
	}
}

func TestLinksAndListings(t *testing.T) {
	f := start(t)
	file := f.put("b #1", "123")
	f.expect(errors.Join(os.Symlink("b #1", filepath.Join(f.dir, "a")), os.Mkdir(filepath.Join(f.dir, "c"), 0o777)), "")
	entries, err := f.ListDir(f.Context(), f.target("."))
	link, failure := f.Lstat(f.Context(), "a", machine.ResolveOptions{})
	f.expect(errors.Join(err, failure), "")
	if len(entries) != 3 || entries[0].Target.Key != file.Key || *entries[0].Size != 3 || entries[2].Type != machine.Directory || link.Type != machine.Symlink {
		t.Errorf("got %+v and %+v", entries, link)
	}
	if !f.Contains(f.target("."), file) || !f.Contains(file, file) || f.Contains(f.target("b"), file) || !strings.HasSuffix(f.FileURL(file), "/b%20%231") {
		t.Errorf("containment, or the URL %s, is wrong", f.FileURL(file))
	}
}

func TestConcurrentEditsAreAllKept(t *testing.T) {
	f := start(t)
	target := f.put("f", "$")
	var edits sync.WaitGroup
	for range 20 {
		edits.Go(func() {
			if _, err := f.EditText(f.Context(), target, machine.Edit{OldString: "$", NewString: "x$"}, nil, nil); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	f.holds(target, strings.Repeat("x", 20)+"$")
}

func TestBeforeChange(t *testing.T) {
	f := start(t)
	target := f.put("f", "old")
	machine.BeforeChange.On(f.root, func(_ context.Context, c machine.FileChange) error {
		f.holds(c.Target, *c.Change.Before)
		if c.Change.After == "refused" {
			return fmt.Errorf("no %s", c.Change.Operation)
		}
		// The user saves while a prompt is open.
		return os.WriteFile(c.Target.Key, []byte("own"), 0o666)
	})
	if _, err := f.WriteText(f.Context(), target, "refused", nil, nil); err == nil || !strings.Contains(err.Error(), "no update") {
		t.Errorf("got %v", err)
	}
	f.holds(target, "old")
	f.expect(second(f.WriteText(f.Context(), target, "new", nil, nil)), machine.CodeStaleVersion)
	f.holds(target, "own")
}
