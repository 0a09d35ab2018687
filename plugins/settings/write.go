package settings

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dsh/dsh/core/settings"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/yamledit"
	"github.com/dsh/dsh/internal/yamlfile"
)

// lockWait is how long a writer waits for another process, as upstream's do.
const lockWait = 2 * time.Second

func (s *service) Update(ctx context.Context, namespace string, patch any, expectedRevision *int) error {
	return s.write(ctx, namespace, expectedRevision, func(stored any) (any, error) {
		patch, err := detach(patch)
		return merge(stored, patch, false), err
	})
}

func (s *service) Replace(ctx context.Context, namespace string, section any, expectedRevision *int) error {
	return s.write(ctx, namespace, expectedRevision, func(any) (any, error) { return detach(section) })
}

func (s *service) Mutate(ctx context.Context, namespace string, ops []settings.PathOp, expectedRevision *int) error {
	return s.write(ctx, namespace, expectedRevision, func(stored any) (any, error) {
		for _, op := range ops {
			value, err := detach(op.Value)
			switch {
			case err != nil:
				return nil, err
			case len(op.Path) > yamlfile.MaxDepth:
				return nil, fmt.Errorf("a path has more than %d keys", yamlfile.MaxDepth)
			case op.Op == "set":
				stored = set(stored, op.Path, value)
			case op.Op == "unset":
				stored = unset(stored, op.Path)
			default:
				return nil, fmt.Errorf("the op is %q, not \"set\" or \"unset\"", op.Op)
			}
		}
		return stored, nil
	})
}

// write stores what change makes of the section that is in the file while we
// hold its lock, so that no other process's edit is lost.
func (s *service) write(ctx context.Context, namespace string, expectedRevision *int, change func(stored any) (any, error)) error {
	first := s.find(namespace)
	if first == nil {
		return fmt.Errorf("the settings namespace %q is not registered", namespace)
	}
	return s.store.Edit(ctx, lockWait, func(doc *document, data []byte) ([]byte, error) {
		stored, err := doc.section(namespace)
		if err != nil {
			return nil, err
		}
		if actual := first.follow(doc).revision; expectedRevision != nil && *expectedRevision != actual {
			return nil, &settings.ConflictError{Namespace: namespace, Expected: *expectedRevision, Actual: actual}
		}
		next, err := change(merge(object{}, plain(stored), true))
		if err == nil {
			err = s.check(namespace, next)
		}
		if err != nil {
			return nil, fmt.Errorf("settings %s: %w", namespace, err)
		}
		return render(doc.path, data, namespace, next)
	})
}

func (s *service) check(namespace string, next any) error {
	if _, ok := next.(object); !ok {
		return errors.New("expected keys with values")
	}
	for _, section := range s.registered() {
		if section.namespace != namespace {
			continue
		}
		if _, _, err := section.resolve(jsonx.Must(next)); err != nil {
			return err
		}
	}
	return nil
}

func render(path string, data []byte, namespace string, section any) ([]byte, error) {
	data, err := yamledit.Set(path, data, []string{namespace}, jsonx.Must(section))
	if err != nil || filepath.Ext(path) != ".json" {
		return data, err
	}
	doc, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	text, err := yamlfile.JSON(path, doc)
	if err != nil {
		return nil, err
	}
	return jsonx.Indented(text)
}
