package replay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dsh/dsh/core/tool"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/jsonx"
)

// scratch is a copy of a workspace.
type scratch struct {
	top, copy string
	// source is what was copied, and recorded the log's name for it.
	source, recorded string
	mentions         *regexp.Regexp
}

func newScratch(ctx context.Context, folder, recorded string) (_ *scratch, err error) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the workspace %q is not a folder here; name one after the session", folder)
	}
	s := &scratch{recorded: recorded}
	if s.source, err = resolve(folder); err != nil {
		return nil, err
	}
	if s.recorded == "" {
		s.recorded = s.source
	}
	s.mentions = regexp.MustCompile(regexp.QuoteMeta(s.recorded) + "|" + regexp.QuoteMeta(s.source))
	s.mentions.Longest()
	if s.top, err = os.MkdirTemp("", "dsh-replay-"); err != nil {
		return nil, err
	}
	if s.top, err = resolve(s.top); err != nil {
		return nil, err
	}
	s.copy = filepath.Join(s.top, filepath.Base(s.recorded))
	err = filepath.WalkDir(s.source, func(path string, entry fs.DirEntry, err error) error {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		return s.add(path, entry)
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the workspace can't be copied: %w", err), os.RemoveAll(s.top))
	}
	return s, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (s *scratch) add(path string, entry fs.DirEntry) error {
	to := filepath.Join(s.copy, strings.TrimPrefix(path, s.source))
	switch {
	case path == s.top:
		return fs.SkipDir
	case entry.IsDir():
		return os.MkdirAll(to, 0o755)
	case entry.Name() == "commondir" && filepath.Base(filepath.Dir(path)) == ".git", entry.Name() == ".git" && !isWithin(path, s.source):
		return nil // it would let git change a real repository
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		if err != nil {
			return err
		}
		return os.Symlink(s.toCopy(target), to)
	case entry.Type().IsRegular():
		return copyFile(path, to)
	}
	return nil
}

// isWithin reports whether a .git file is a submodule's, whose repository is copied too.
func isWithin(pointer, root string) bool {
	text, _ := bounded.File(pointer, bounded.Config)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	return ok && !filepath.IsAbs(target) && strings.HasPrefix(filepath.Join(filepath.Dir(pointer), target), root+string(filepath.Separator))
}

// copyFile keeps the mode and the time, which builds and searches go by.
func copyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }() // it was only read
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// toCopy replaces the workspace's path where it is whole, and not the start or end of another.
func (s *scratch) toCopy(text string) string {
	var changed strings.Builder
	done := 0
	for _, at := range s.mentions.FindAllStringIndex(text, -1) {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[at[1]:], ".")) // a full stop may end the sentence
		if !inName(before) && !inName(after) {
			changed.WriteString(text[done:at[0]] + s.copy)
			done = at[1]
		}
	}
	return changed.String() + text[done:]
}

func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || strings.ContainsRune("_.-", r)
}

// toRecorded is text as it would read had it been made in the real workspace.
func (s *scratch) toRecorded(text string) string {
	return strings.ReplaceAll(s.toCopy(text), s.copy, s.recorded)
}

// mapStrings changes each string within a call's arguments, leaving the rest as it was written.
func mapStrings(arguments string, change func(string) string) string {
	if tool.ParseArguments(arguments).Kind() != '{' {
		return arguments
	}
	return jsonString().ReplaceAllStringFunc(arguments, func(quoted string) string {
		var text string
		if jsonx.Unmarshal([]byte(quoted), &text) != nil {
			return quoted
		}
		return string(jsonx.AppendString(nil, change(text)))
	})
}
