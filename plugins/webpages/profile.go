package webpages

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/internal/yamledit"
	"github.com/dsh/dsh/internal/yamlfile"
	"github.com/dsh/dsh/kernel"
)

const lockWait = 30 * time.Second

// profile reads the running rows and edits the profile's patch.
type profile struct {
	launch *launch.Launch
	loader launch.Loader
}

func (p *profile) patchPath() string { return filepath.Join(p.launch.ProfileDir, "cordis.patch.yml") }

func (p *profile) row(id string) (launch.Row, error) {
	rows := p.loader.Rows()
	if at := slices.IndexFunc(rows, func(row launch.Row) bool { return row.ID == id }); at >= 0 {
		return rows[at], nil
	}
	return launch.Row{}, fmt.Errorf("there is no row %s", id)
}

// edit changes the patch for the sake of one row and applies it. If that row
// then fails, or check does, the file is put back.
func (p *profile) edit(ctx context.Context, id string, change func(text []byte, items []*yaml.Node) ([]byte, error), check func(launch.Row) error) error {
	if p.launch.CreateProfile == nil {
		return errors.New("no profile is in use, so there is nowhere to save this")
	}
	if err := p.launch.CreateProfile(); err != nil {
		return err
	}
	unlock, err := atomicfile.Lock(ctx, filepath.Join(p.launch.ProfileDir, "package.json"), lockWait)
	if err != nil {
		return err
	}
	defer unlock()
	path := p.patchPath()
	old, err := bounded.File(path, bounded.Config)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	items, err := yamledit.Items(path, old)
	if err != nil {
		return err
	}
	text, err := change(old, items)
	if err != nil {
		return err
	}
	apply := func(text []byte) error {
		if err := atomicfile.Write(path, text); err != nil {
			return err
		}
		return p.loader.Reload(context.WithoutCancel(ctx))
	}
	if err = apply(text); err == nil {
		if row, gone := p.row(id); gone != nil {
			return nil
		} else if row.Fiber != nil && row.Fiber.State() == kernel.Failed {
			err = errors.New(row.Fiber.Inspect().Error)
		} else if check != nil {
			err = check(row)
		}
	}
	if err != nil {
		return errors.Join(err, apply(old))
	}
	return nil
}

func hasID(item *yaml.Node, id string) bool {
	own := yamlfile.Value(yamlfile.Lookup(item, "id"))
	return own != nil && own.Value == id
}

type newRow struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Config any    `json:"config"`
}

func (p *profile) insert(ctx context.Context, row newRow) error {
	if _, missing := p.row(row.ID); missing == nil {
		return fmt.Errorf("there is a row %s already", row.ID)
	}
	return p.edit(ctx, row.ID, func(text []byte, _ []*yaml.Node) ([]byte, error) {
		return yamledit.Append(p.patchPath(), text, jsonx.Must(object{"insert": []newRow{row}}))
	}, nil)
}

// remove takes out the item that inserts a row by itself, and those that patch the row.
func (p *profile) remove(ctx context.Context, id string) error {
	inserts := func(item *yaml.Node) bool {
		rows := yamlfile.Value(yamlfile.Lookup(item, "insert"))
		return rows != nil && len(rows.Content) == 1 && hasID(rows.Content[0], id)
	}
	return p.edit(ctx, id, func(text []byte, items []*yaml.Node) (_ []byte, err error) {
		if !slices.ContainsFunc(items, inserts) {
			return nil, fmt.Errorf("%s was not added on this page: remove it from the file that names it", id)
		}
		for i, item := range slices.Backward(items) {
			if err == nil && (inserts(item) || hasID(item, id)) {
				text, err = yamledit.Remove(p.patchPath(), text, i)
			}
		}
		return text, err
	}, nil)
}
