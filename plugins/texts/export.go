package texts

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html"
	"iter"
	"strings"
	"time"

	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/core/sessiontext"
	"github.com/dsh/dsh/core/title"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/inert"
)

//go:embed head.html
var pageHead string

// conversation is what a document shows.
type conversation struct {
	session.Header
	log session.Log
}

func (t *texts) Export(ctx context.Context, id string, format sessiontext.Format) (sessiontext.Document, error) {
	c, err := t.read(ctx, id)
	if err != nil {
		return sessiontext.Document{}, err
	}
	name := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, cut.Head(c.ID, 64))
	switch format {
	case "", "md", sessiontext.Markdown:
		return sessiontext.Document{Name: name + ".md", MediaType: "text/markdown; charset=utf-8", Content: c.markdown()}, nil
	case sessiontext.HTML:
		return sessiontext.Document{Name: name + ".html", MediaType: "text/html; charset=utf-8", Content: c.html()}, nil
	}
	return sessiontext.Document{}, fmt.Errorf("the formats are markdown and html, not %q", format)
}

func (t *texts) read(ctx context.Context, id string) (conversation, error) {
	if sessions, ok := session.Service.Lookup(t.c); ok {
		if s := sessions.Get(id); s != nil {
			return conversation{s.Header(), s.Log()}, nil
		}
	}
	store, err := session.StoreOf(t.c)
	if err != nil {
		return conversation{}, err
	}
	history, err := store.Read(ctx, id)
	if err != nil {
		return conversation{}, err
	}
	return conversation{history.Header(), history.Log()}, nil
}

func (c conversation) title() (name string) {
	for e := range c.log.Since(0, string(title.Changed)) {
		t, _ := title.Changed.Of(e)
		name = t.Title
	}
	return inert.Text(cmp.Or(name, c.ID))
}

func (c conversation) about() string {
	return inert.Text(c.ID + " · " + time.UnixMilli(c.CreatedAt).Format("2006-01-02 15:04 MST") + " · " + c.Cwd)
}

// parts are free of control characters, as a document may be printed in a terminal.
func (c conversation) parts() iter.Seq[part] {
	return func(yield func(part) bool) {
		for e := range c.log.Since(0, readable...) {
			for _, p := range partsOf(e) {
				if p.kind != named && !yield(part{p.kind, inert.Text(p.label), inert.Text(strings.TrimRight(p.text, "\r\n"))}) {
					return
				}
			}
		}
	}
}

func (c conversation) html() string {
	var out strings.Builder
	name := html.EscapeString(c.title())
	fmt.Fprintf(&out, "%s<title>%s</title>\n<main>\n<h1>%s</h1>\n<p class=\"remark\">%s</p>\n", pageHead, name, name, html.EscapeString(c.about()))
	for p := range c.parts() {
		switch text := html.EscapeString(p.text); p.kind {
		case heading:
			fmt.Fprintf(&out, "<h2>%s</h2>\n", text)
		case reply:
			out.WriteString(`<div class="assistant">`)
			writeMarkdown(&out, p.text)
			out.WriteString("</div>\n")
		case prompt, remark:
			fmt.Fprintf(&out, "<p class=\"%s\">%s</p>\n", p.kind, text)
		default:
			first, _, _ := strings.Cut(cut.Head(p.text, 160), "\n")
			fmt.Fprintf(&out, "<details class=\"%s\"><summary><b>%s</b> %s</summary><pre>\n%s</pre></details>\n",
				p.kind, html.EscapeString(p.label), html.EscapeString(first), text)
		}
	}
	return out.String() + "</main>\n"
}

func (c conversation) markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\n%s\n", literal(c.title()), literal(c.about()))
	for p := range c.parts() {
		switch p.kind {
		case heading:
			fmt.Fprintf(&out, "\n## %s\n", p.text)
		case remark:
			fmt.Fprintf(&out, "\n*%s*\n", literal(p.text))
		case prompt:
			fmt.Fprintf(&out, "\n**User**\n\n> %s\n", strings.ReplaceAll(p.text, "\n", "\n> "))
		case reply:
			fmt.Fprintf(&out, "\n**Assistant**\n\n%s\n", closed(p.text))
		default:
			fence := fenceFor(p.text)
			fmt.Fprintf(&out, "\n**%s**\n\n%s\n%s\n%s\n", literal(p.label), fence, p.text, fence)
		}
	}
	return out.String()
}

// literal puts text on one line, with no meaning in Markdown.
func literal(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if strings.ContainsRune("\\`*_[]<>&#~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// fenceFor is longer than any run of backticks in text.
func fenceFor(text string) string {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	return strings.Repeat("`", longest+1)
}

// closed ends a code block that a reply left open, so that it does not take in what follows.
func closed(text string) string {
	open := ""
	for line := range strings.Lines(text) {
		fence := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		if open == "" && len(fence) >= 3 {
			open = fence
		} else if len(fence) >= len(open) && strings.TrimSpace(line) == fence {
			open = ""
		}
	}
	return strings.TrimSuffix(text+"\n"+open, "\n")
}
