package files

import (
	"context"
	"strings"
	"testing"

	"github.com/dsh/dsh/core/machine"
	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/jsonx"
)

// shelf is a file system that can only be read: any other call panics.
type shelf struct {
	machine.FileSystem
	files map[string]string
}

func (shelf) Resolve(_ context.Context, path string, _ machine.ResolveOptions) (machine.Target, error) {
	return machine.Target{Key: path, DisplayPath: path}, nil
}

func (s shelf) ReadText(_ context.Context, target machine.Target) (string, error) {
	if text, ok := s.files[target.Key]; ok {
		return text, nil
	}
	return "", machine.FileErrorf(machine.CodeNotFound, "not found")
}

func TestPreview(t *testing.T) {
	tools := &toolbox{fs: shelf{files: map[string]string{"f": "a\r\nb\r\n"}}}
	for _, c := range []struct{ name, arguments, want string }{
		{"edit", `{"file_path":"f","old_string":"b","new_string":"c"}`, `[{"path":"f","oldText":"a\nb","newText":"a\nc"}]`},
		{"write", `{"file_path":"f","content":"a\n"}`, `[{"path":"f","oldText":"a\nb","newText":"a"}]`},
		{"write", `{"file_path":"new","content":"a\n"}`, `[{"path":"new","oldText":null,"newText":"a"}]`},
		{"edit", `{"file_path":"f","old_string":"z","new_string":"c"}`, ""},
		{"read", `{"file_path":"f"}`, ""},
	} {
		card, err := tools.preview(t.Context(), &tool.Call{Name: c.name, Arguments: []byte(c.arguments)})
		got := ""
		if card != nil {
			got = string(jsonx.Must(card.Diffs))
		}
		if err != nil || got != c.want {
			t.Errorf("%s %s: got %s, %v", c.name, c.arguments, got, err)
		}
	}
}

func TestALoggedDiffIsBounded(t *testing.T) {
	before := strings.Repeat("old\n", 100_000)
	if meta := loggedDiff("f", &before, strings.Repeat("new\n", 100_000)); !meta.Truncated || len(jsonx.Must(meta)) > 2*maxLoggedDiff {
		t.Errorf("%d bytes would be logged", len(jsonx.Must(meta)))
	}
}
