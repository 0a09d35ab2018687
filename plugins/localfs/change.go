package localfs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/internal/realfile"
	"github.com/dsh/dsh/internal/textfile"
)

// original is what a change starts from.
type original struct {
	data     []byte
	document textfile.Document
	// unusable is why there is no document: the file is missing or binary.
	unusable error
}

func (o original) exists() bool { return !errors.Is(o.unusable, fs.ErrNotExist) }

func (d *disk) WriteText(ctx context.Context, target machine.Target, content string, expected *machine.Intent, policy *machine.Policy) (machine.Written, error) {
	written, err := d.change(under(ctx, policy), target, expected, func(old original) (textfile.Document, error) {
		return old.document.Rewrite(content)
	})
	if written.Before != nil && int64(max(len(*written.Before), len(content))) >= d.config.DiffBasisMaxBytes {
		written.Before = nil
	}
	return written, failure("write", target, err)
}

func (d *disk) EditText(ctx context.Context, target machine.Target, edit machine.Edit, expected *machine.Intent, policy *machine.Policy) (machine.Written, error) {
	written, err := d.change(under(ctx, policy), target, expected, func(old original) (edited textfile.Document, err error) {
		if edited, err = old.document, old.unusable; err == nil {
			edited.Text, err = textfile.Replace(edited.Text, edit.OldString, edit.NewString, edit.ReplaceAll, d.config.MaxFileBytes)
		}
		return edited, err
	})
	return written, failure("edit", target, err)
}

func under(ctx context.Context, policy *machine.Policy) context.Context {
	if policy == nil {
		return ctx
	}
	return machine.WithActor(ctx, machine.Actor{Call: machine.ActorOf(ctx).Call, Policy: policy})
}

// change is the one way in which a file is altered.
func (d *disk) change(ctx context.Context, target machine.Target, expected *machine.Intent, revise func(original) (textfile.Document, error)) (none machine.Written, err error) {
	if err := d.mayWrite(ctx, target.Key); err != nil {
		return none, err
	}
	unlock, err := d.changes.lock(ctx, target.Key)
	if err != nil {
		return none, err
	}
	defer unlock()
	old, err := d.loadExpected(target.Key, expected)
	if err != nil {
		return none, err
	}
	revised, err := revise(old)
	if err != nil {
		return none, err
	}
	data, err := revised.Encode()
	if err != nil {
		return none, err
	}
	written := machine.Written{Operation: machine.Created, Version: versionOf(data), After: textfile.View(revised.Text)}
	if old.exists() {
		written.Operation = machine.Updated
	}
	if old.unusable == nil {
		written.Before = new(textfile.View(old.document.Text))
	}
	if old.exists() && bytes.Equal(old.data, data) {
		return written, nil
	}
	if err := d.commit(ctx, machine.FileChange{Target: target, Change: written, Actor: machine.ActorOf(ctx).Call}, old, data); err != nil {
		return none, err
	}
	return written, nil
}

func (d *disk) loadExpected(path string, expected *machine.Intent) (original, error) {
	data, err := load(path, d.config.MaxFileBytes)
	mustBeNew := expected != nil && expected.Kind == machine.CreateIfAbsent
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && (expected == nil || mustBeNew):
		return original{unusable: err}, nil
	case missing:
		return original{}, errDeleted
	case err != nil:
		return original{}, err
	}
	old := original{data: data}
	old.document, old.unusable = textfile.Decode(data)
	switch {
	case mustBeNew && old.unusable != nil:
		return old, old.unusable // reading it first would not help
	case mustBeNew:
		return old, errUnread
	case expected != nil && expected.Version != versionOf(data):
		return old, errStale
	}
	return old, nil
}

func (d *disk) commit(ctx context.Context, change machine.FileChange, old original, data []byte) error {
	if err := machine.BeforeChange.Run(ctx, d.c, change); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if old.exists() {
		return realfile.Replace(change.Target.Key, old.data, data)
	}
	return realfile.Create(change.Target.Key, data, func(folder string) error { return d.mayWrite(ctx, folder) })
}

// pathLocks lets one change of a file run at a time.
type pathLocks struct{ held sync.Map }

func (l *pathLocks) lock(ctx context.Context, path string) (unlock func(), err error) {
	released := make(chan struct{})
	for {
		other, taken := l.held.LoadOrStore(path, released)
		if !taken {
			return func() {
				l.held.Delete(path)
				close(released)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
