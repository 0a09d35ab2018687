package workspaces

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/dsh/dsh/core/server"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonfile"
	"github.com/dsh/dsh/internal/jsonx"
	"github.com/dsh/dsh/kernel"
)

const formatVersion = 2

// document is storages/workspace.json.
type document struct {
	Unit struct {
		Name    string `json:"name"`
		Version int    `json:"version"`
	} `json:"unit"`
	Global struct {
		Initialized bool           `json:"initialized"`
		Order       []string       `json:"workspaceIds"`
		Archived    []string       `json:"archivedSessionIds"`
		Extra       jsontext.Value `json:",embed"`
	} `json:"global"`
	Tables struct {
		Workspaces map[string]*record `json:"workspaces"`
	} `json:"tables"`
}

type record struct {
	Path       string         `json:"path"`
	Title      string         `json:"title"`
	SessionIDs []string       `json:"sessionIds"`
	CreatedAt  string         `json:"createdAt"`
	UpdatedAt  string         `json:"updatedAt"`
	Extra      jsontext.Value `json:",embed"`
}

func now() string { return time.Now().UTC().Format("2006-01-02T15:04:05.000Z") }

// idOf returns the id of a resolved folder's workspace, or "".
func (d *document) idOf(path string) string {
	for _, id := range d.Global.Order {
		if d.Tables.Workspaces[id].Path == path {
			return id
		}
	}
	return ""
}

func (d *document) add(path string, at int) string {
	id, created := uuid.NewString(), now()
	d.Tables.Workspaces[id] = &record{Path: path, Title: filepath.Base(path), CreatedAt: created, UpdatedAt: created}
	d.Global.Order = slices.Insert(d.Global.Order, at, id)
	return id
}

func (r *registry) read() (*document, error) {
	d := new(document)
	d.Unit.Name, d.Unit.Version = "workspace", formatVersion
	text, err := bounded.File(r.path, bounded.Asset)
	if err == nil {
		err = jsonfile.Decode(r.path, text, d)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if d.Unit.Version != formatVersion {
		return nil, fmt.Errorf("%s has version %d, and this dsh reads only %d", r.path, d.Unit.Version, formatVersion)
	}
	if d.Tables.Workspaces == nil {
		d.Tables.Workspaces = map[string]*record{}
	}
	d.Global.Order = slices.DeleteFunc(d.Global.Order, func(id string) bool { return d.Tables.Workspaces[id] == nil })
	return d, nil
}

// current is the document as this process last saw it. It never changes.
func (r *registry) current() *document {
	r.load.Do(func() {
		d, err := r.read()
		if err != nil {
			r.c.Log().Warn("no workspaces can be listed: " + err.Error())
			d = new(document)
		}
		r.known.CompareAndSwap(nil, d)
	})
	return r.known.Load()
}

// change edits the file as it is now, as other processes share it. One that can't be read is left alone.
func (r *registry) change(ctx context.Context, edit func(*document) error) error {
	defer server.WorkspacesChanged.Emit(r.c, kernel.Args{})
	r.writing.Lock()
	defer r.writing.Unlock()
	unlock, err := atomicfile.Lock(ctx, r.path, 5*time.Second)
	if err != nil {
		return err
	}
	defer unlock()
	d, err := r.read()
	if err == nil && !d.Global.Initialized {
		err = r.adoptSessions(ctx, d)
	}
	if err == nil {
		err = edit(d)
	}
	if err != nil {
		return err
	}
	text, err := jsonx.Indented(d)
	if err == nil {
		err = atomicfile.Write(r.path, text)
	}
	if err == nil {
		r.known.Store(d)
	}
	return err
}

// adoptSessions starts the list with the folders of the stored sessions.
func (r *registry) adoptSessions(ctx context.Context, d *document) error {
	d.Global.Initialized = true
	store, ok := session.Persistence.Lookup(r.c)
	if !ok {
		return nil
	}
	listings, err := store.List(ctx)
	records := map[string]*record{}
	for _, listing := range listings {
		if listing.Cwd == "" || listing.Origin == session.FromSubagent {
			continue
		}
		owner, seen := records[listing.Cwd]
		if !seen {
			if path, err := resolve(listing.Cwd); err == nil {
				if d.idOf(path) == "" {
					d.add(path, len(d.Global.Order))
				}
				owner = d.Tables.Workspaces[d.idOf(path)]
			}
			records[listing.Cwd] = owner
		}
		if owner != nil && !slices.Contains(owner.SessionIDs, listing.ID) {
			owner.SessionIDs = append(owner.SessionIDs, listing.ID)
		}
	}
	return err
}
