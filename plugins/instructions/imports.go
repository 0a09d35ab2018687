package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"

	"github.com/dsh/dsh/internal/chatmark"
	"github.com/dsh/dsh/internal/paths"
	"github.com/dsh/dsh/internal/promptfile"
	"github.com/dsh/dsh/internal/realfile"
)

const (
	maxHops = 5
	// maxMentions bounds the paths that are looked at for one instruction file, with all that it imports.
	maxMentions = 256
)

var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s\pZ(（：，、*])@((?:\\ |[^\s\pZ，。；、）])+)`)
})

// mentions lists the @paths in Markdown, outside code and HTML comments.
func mentions(text string) (paths []string) {
	if !strings.Contains(text, "@") || !mention().MatchString(text) {
		return nil
	}
	source, prose := []byte(text), []byte(text)
	hide := func(start, stop int) { copy(prose[start:stop], strings.Repeat(" ", stop-start)) }
	_ = ast.Walk(chatmark.Parse(source), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		block, isHTML := n.(*ast.HTMLBlock)
		switch {
		case !entering:
		case n.Kind() == ast.KindCodeBlock, n.Kind() == ast.KindFencedCodeBlock, isHTML && block.HTMLBlockType == ast.HTMLBlockType2:
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				hide(line.Start, line.Stop)
			}
			if isHTML && block.HasClosure() {
				hide(block.ClosureLine.Start, block.ClosureLine.Stop)
			}
		case n.Kind() == ast.KindText && n.Parent().Kind() == ast.KindCodeSpan:
			hide(n.(*ast.Text).Segment.Start, n.(*ast.Text).Segment.Stop)
		}
		return ast.WalkContinue, nil
	})
	for _, match := range mention().FindAllSubmatch(prose, maxMentions) {
		path, _, _ := strings.Cut(strings.ReplaceAll(string(match[1]), `\ `, " "), "#")
		paths = append(paths, strings.TrimRight(path, `.,;:!?)*"'`))
	}
	return paths
}

// importer gathers what the instruction files of one folder import.
type importer struct {
	*reader
	// root is the project's, free of links. It is empty for the user's own files, which may import from anywhere.
	root  string
	given []string // each file is given once
	room  int
	text  strings.Builder
}

// withImports returns a file's content followed by that of the files which it imports.
// Those among names are left out, as the folder gives them anyway.
func (r *reader) withImports(file content, root, dir, name string, names []string) content {
	if len(file.mentions) == 0 {
		return file
	}
	im := &importer{reader: r, room: maxMentions}
	from, err := realfile.Resolve(filepath.Join(dir, name))
	if err == nil && root != "" {
		im.root, err = realfile.Resolve(root)
	}
	if err != nil {
		return file
	}
	for _, sibling := range names {
		path, _ := realfile.Resolve(filepath.Join(dir, sibling)) // what can't be resolved isn't imported either
		im.given = append(im.given, path)
	}
	if im.follow(from, file, 1); im.text.Len() == 0 {
		return file
	}
	return content{text: file.text + im.text.String(), digest: digestOf(file.digest + im.text.String())}
}

func (im *importer) follow(from string, file content, hop int) {
	for _, named := range file.mentions {
		if im.room--; im.room < 0 {
			im.warn(fmt.Sprintf("%s: only the first %d imports are read", from, maxMentions))
			return
		}
		// Most that name no file are people, packages or decorators.
		path, err := realfile.Resolve(paths.Absolute(named, filepath.Dir(from)))
		if info, missing := os.Stat(path); err != nil || missing != nil || info.IsDir() || slices.Contains(im.given, path) {
			continue
		}
		shown, err := im.admit(path, hop)
		if err != nil {
			im.warn(fmt.Sprintf("%s: @%s is not imported, as %v", from, named, err))
			continue
		}
		im.given = append(im.given, path)
		if imported, ok := im.files.Load(path); ok && imported.text != "" {
			fmt.Fprintf(&im.text, "\n\nImported from %s:\n\n%s", shown, imported.text)
			im.follow(path, imported, hop+1)
		}
	}
}

// admit returns the name by which the model knows a file, or why it is not imported.
func (im *importer) admit(path string, hop int) (string, error) {
	switch {
	case hop > maxHops:
		return "", fmt.Errorf("imports go %d deep", maxHops)
	case im.text.Len() > im.MaxBytes:
		return "", fmt.Errorf("the imports before it exceed maxBytes (%d)", im.MaxBytes)
	case im.root == "":
		return path, nil
	}
	rel, inside := realfile.Below(im.root, path)
	if rel = filepath.ToSlash(rel); !inside {
		return "", errors.New("it lies outside the project")
	}
	if promptfile.MayBeSecret(rel) {
		return "", errors.New("it may hold secrets")
	}
	return rel, nil
}

func (r *reader) warn(text string) {
	if _, again := r.warned.LoadOrStore(text, true); !again {
		r.c.Log().Warn(text)
	}
}
