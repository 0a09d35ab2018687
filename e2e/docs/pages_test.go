// Package docs_test checks the READMEs, the changelog and docs/ against the binary.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/dsh/dsh/dshtest"
)

const root = "../.."

// page is what a Markdown file says that can be checked.
type page struct {
	path                  string
	links, anchors, spans []string
	blocks                map[string][]string // by language
}

func pages(t *testing.T) (all []*page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no file is like %s", pattern)
		}
		for _, path := range paths {
			all = append(all, readPage(t, path))
		}
	}
	return all
}

func readPage(t *testing.T, path string) *page {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := &page{path: path, blocks: map[string][]string{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // it returns no error of its own
		if entering {
			p.note(node, source)
		}
		return ast.WalkContinue, nil
	})
	return p
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *page) note(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.Link:
		p.links = append(p.links, string(node.Destination))
	case *ast.Image:
		p.links = append(p.links, string(node.Destination))
	case *ast.Heading:
		title := strings.ToLower(string(node.Lines().Value(source)))
		p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(title, ""), " ", "-"))
	case *ast.FencedCodeBlock:
		language := string(node.Language(source))
		p.blocks[language] = append(p.blocks[language], string(node.Lines().Value(source)))
	case *ast.CodeSpan:
		var span []byte
		for part := node.FirstChild(); part != nil; part = part.NextSibling() {
			span = append(span, part.(*ast.Text).Value(source)...)
		}
		p.spans = append(p.spans, string(span))
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	anchors := map[string][]string{}
	all := pages(t)
	for _, p := range all {
		anchors[p.path] = p.anchors
	}
	for _, p := range all {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors[target], anchor) {
				t.Errorf("%s: %s leads nowhere", p.path, link)
			}
		}
	}
}

func TestBothREADMEsHaveTheSameLinksAndFigures(t *testing.T) {
	t.Parallel()
	w := dshtest.New(t)
	facts := func(name string) string {
		path, _ := filepath.Abs(filepath.Join(root, name))
		found := regexp.MustCompile(`\(docs/[^)]+\)|\d+(?:[.,]\d+)*`).FindAllString(w.Read(path), -1)
		return strings.Join(slices.Sorted(slices.Values(found)), " ")
	}
	if english, chinese := facts("README.md"), facts("README.zh.md"); english != chinese {
		t.Errorf("they differ:\n%s\n%s", english, chinese)
	}
}
