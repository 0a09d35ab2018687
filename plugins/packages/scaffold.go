package packages

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/plugins/packages/fetch"
	"github.com/dsh/dsh/sdk"
)

const typesDir = ".dsh-types"

//go:embed all:template
var template embed.FS

// scaffold writes a bundle into a folder that is new or empty.
func (cmd *command) scaffold(ctx context.Context) error {
	typed := filepath.ToSlash(cmd.args[0])
	dir, err := filepath.Abs(strings.TrimPrefix(typed, scopeOf(typed)))
	if err != nil {
		return err
	}
	name := scopeOf(typed) + filepath.Base(dir)
	switch {
	case len(cmd.args) > 1 || !fetch.ValidName(name) || name != strings.ToLower(name) || sdk.Reserved(name):
		return fmt.Errorf("%q can't be a package's name; use lower-case letters, digits and dashes", strings.Join(cmd.args, " "))
	case exists(dir) && !isEmptyFolder(dir):
		return fmt.Errorf("%s exists, and is not an empty folder", dir)
	}
	toolPrefix := strings.NewReplacer("-", "_", ".", "_", "~", "_").Replace(cut.Head(path.Base(name), 50))
	fill := strings.NewReplacer("my-plugin", name, "my_plugin", toolPrefix)
	err = fs.WalkDir(template, "template", func(file string, entry fs.DirEntry, err error) error {
		target := filepath.Join(dir, strings.TrimSuffix(strings.TrimPrefix(file, "template"), ".tmpl"))
		if err != nil || entry.IsDir() {
			return errors.Join(err, os.MkdirAll(target, 0o755))
		}
		content, err := template.ReadFile(file)
		return errors.Join(err, os.WriteFile(target, []byte(fill.Replace(string(content))), 0o644))
	})
	if err != nil {
		return err
	}
	cmd.printf("Created %s. In that folder:\n\n  dsh plugin add .\n  dsh tool call %s_greet '{\"name\": \"world\"}'\n  npm test\n", dir, toolPrefix)
	cmd.args = []string{dir}
	return cmd.writeTypes(ctx)
}

func scopeOf(name string) string {
	if scope, _, ok := strings.Cut(name, "/"); ok && strings.HasPrefix(scope, "@") {
		return scope + "/"
	}
	return ""
}

// writeTypes gives an editor this binary's own SDK.
func (cmd *command) writeTypes(context.Context) error {
	dir := filepath.Join(append(cmd.args, ".")[0], typesDir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.CopyFS(dir, sdk.Files); err != nil {
		return err
	}
	cmd.printf("Wrote the editor's types to %s.", dir)
	return nil
}
