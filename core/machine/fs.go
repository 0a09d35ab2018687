package machine

import (
	"context"
	"iter"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/kernel"
)

var (
	// FS is the files that tools read and change.
	FS = kernel.Key[FileSystem]{Name: "fs"}

	// WriteIntent decides what a tool's write expects to find. Nil overwrites anything.
	WriteIntent = kernel.Waterfall[FileAccess, *Intent]{Name: "fs/write-intent", Policy: true}
	// EditIntent decides which version a tool's edit expects. Nil edits any.
	EditIntent = kernel.Waterfall[FileAccess, *Intent]{Name: "fs/edit-intent", Policy: true}
	// Observed tells what a tool found in a file, or left in it.
	Observed = kernel.Event[Sighting]{Name: "fs/observed"}
	// BeforeChange is run by the built-in file systems when a change has passed
	// every check and nothing has been touched yet. An error stops the change.
	BeforeChange = kernel.Parallel[FileChange]{Name: "fs/before-change"}
	// PreviewChange asks for the exact diff that a call would make if it ran
	// now. There is no answer for a call that is no file change or would fail.
	PreviewChange = kernel.Serial[*tool.Call, *tool.Card]{Name: "fs/preview-change"}
)

// FileSystem reads and changes files. Its errors have the codes below.
type FileSystem interface {
	// SandboxMode is the mode enforced by default, or "" if nothing is confined.
	//
	//dsh:property
	SandboxMode() Mode
	// Resolve identifies a path, which need not exist. Links are followed.
	Resolve(ctx context.Context, path string, options ResolveOptions) (Target, error)
	// ProcessPath is the path by which a command can open the target.
	ProcessPath(target Target) string
	// FileURL is the target's file: URL.
	FileURL(target Target) string
	// Contains reports whether child is parent or lies below it.
	Contains(parent, child Target) bool
	// Stat describes a target, or returns nil if there is none.
	Stat(ctx context.Context, target Target) (*FileInfo, error)
	// Lstat is Stat of a path whose last element is not followed: it returns nil if there is none.
	Lstat(ctx context.Context, path string, options ResolveOptions) (*FileInfo, error)
	// ReadText returns a text file without its byte-order mark.
	ReadText(ctx context.Context, target Target) (string, error)
	// StreamText gives the same text in pieces that end between characters.
	StreamText(ctx context.Context, target Target) (iter.Seq2[string, error], error)
	// ReadBytes returns any regular file of at most maxBytes.
	//
	//dsh:signal 2
	ReadBytes(ctx context.Context, target Target, maxBytes int64) ([]byte, error)
	// ListDir returns a folder's entries by name.
	ListDir(ctx context.Context, target Target) ([]DirEntry, error)
	// WriteText creates or replaces a file. A nil policy means the default one.
	//
	//dsh:signal 4
	WriteText(ctx context.Context, target Target, content string, expected *Intent, policy *Policy) (Written, error)
	// EditText replaces literal text in a file.
	//
	//dsh:signal 4
	EditText(ctx context.Context, target Target, edit Edit, expected *Intent, policy *Policy) (Written, error)
}

// ResolveOptions says where a relative path starts.
type ResolveOptions struct {
	Cwd string `json:"cwd,omitzero"`
}

// Target is a resolved path. Key is opaque, and the same for all links to one path.
type Target struct {
	Key         string `json:"targetKey"`
	DisplayPath string `json:"displayPath"`
}

// FileType is what a path names.
type FileType string

// The types of file. Only Lstat reports a Symlink.
const (
	RegularFile FileType = "file"
	Directory   FileType = "directory"
	Symlink     FileType = "symlink"
	OtherFile   FileType = "other"
)

// FileInfo describes a file. Version is opaque, and changes when the content does.
type FileInfo struct {
	Version string   `json:"version"`
	Type    FileType `json:"type"`
	Size    *int64   `json:"size,omitzero"`
}

// DirEntry is a child of a folder.
type DirEntry struct {
	Name    string   `json:"name"`
	Type    FileType `json:"type"`
	Target  Target   `json:"target"`
	Version string   `json:"version,omitzero"`
	Size    *int64   `json:"size,omitzero"`
}

// Intent is what a change expects to find. An edit's has only a Version.
type Intent struct {
	Kind    string `json:"kind,omitzero"`
	Version string `json:"version,omitzero"`
}

// The kinds of [Intent], of [Observation] and of operation in [Written].
const (
	CreateIfAbsent   = "createIfAbsent"
	ReplaceIfVersion = "replaceIfVersion"
	Present          = "present"
	Absent           = "absent"
	Created          = "create"
	Updated          = "update"
)

// Edit replaces literal text, which must occur once unless ReplaceAll is set.
type Edit struct {
	OldString  string `json:"oldString"`
	NewString  string `json:"newString"`
	ReplaceAll bool   `json:"replaceAll"`
}

// Written is a finished change. Both texts have LF line endings. Before is nil
// for a new file, and for one that was binary or too large to compare.
type Written struct {
	Operation string  `json:"operation,omitzero"`
	Version   string  `json:"version"`
	Before    *string `json:"before"`
	After     string  `json:"after"`
}

// FileAccess is a target and the call, if any, that is about to change it.
type FileAccess struct {
	kernel.Args
	Target Target
	Actor  *tool.Call
}

// Observation is a file's presence with its version, or its absence.
type Observation struct {
	Kind    string `json:"kind"`
	Version string `json:"version,omitzero"`
}

// Sighting is an observation and the call, if any, that made it.
type Sighting struct {
	kernel.Args
	Target      Target
	Observation Observation
	Actor       *tool.Call
}

// FileChange is a change that is about to be made. The file still holds its old bytes.
type FileChange struct {
	kernel.Args
	Target Target
	Change Written
	Actor  *tool.Call
}

// The codes of a file system's errors.
const (
	CodeNotFound         = "FS_NOT_FOUND"
	CodeNotDirectory     = "FS_NOT_DIRECTORY"
	CodeNotText          = "FS_NOT_TEXT"
	CodeNotRegularFile   = "FS_NOT_REGULAR_FILE"
	CodeTooLarge         = "FS_TOO_LARGE"
	CodePermissionDenied = "FS_PERMISSION_DENIED"
	CodeSandboxDenied    = "FS_SANDBOX_DENIED"
	CodeIOError          = "FS_IO_ERROR"
	CodeStaleVersion     = "FS_STALE_VERSION"
	CodeNotObserved      = "FS_NOT_OBSERVED"
	CodeAmbiguousEdit    = "FS_AMBIGUOUS_EDIT"
	CodeEditNotFound     = "FS_EDIT_NOT_FOUND"
	CodeFileAborted      = "FS_ABORTED"
)

// FileErrorf returns a file system's error.
func FileErrorf(code, format string, args ...any) error {
	return tool.Errorf("FsError", code, format, args...)
}

// Actor is the call on whose behalf files are used, and its policy, if it has one.
type Actor struct {
	Call   *tool.Call
	Policy *Policy
}

type actorKey struct{}

// WithActor has the file system's methods, whose arguments name no call, act for one.
func WithActor(ctx context.Context, actor Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// ActorOf returns what [WithActor] was given, or else the zero Actor.
func ActorOf(ctx context.Context) Actor {
	actor, _ := ctx.Value(actorKey{}).(Actor)
	return actor
}
