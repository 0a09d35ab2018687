package acp

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/rpc"
)

// part is a content block of the protocol, or the resource within one.
type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Data     []byte `json:"data"`
	Blob     []byte `json:"blob"`
	MimeType string `json:"mimeType"`
	URI      string `json:"uri"`
	Resource *part  `json:"resource"`
}

// content turns a prompt into a message's blocks: its text, then its images.
func (t *thread) content(ctx context.Context, parts []part) ([]llm.Block, error) {
	var text, attached strings.Builder
	var images []attachment.Image
	for i, p := range parts {
		switch r := p.Resource; {
		case p.Type == "text":
			text.WriteString(p.Text)
		case p.Type == "image":
			images = append(images, attachment.Image{Data: p.Data})
		case p.Type == "resource_link":
			text.WriteString(mention(p.URI))
		case p.Type != "resource" || r == nil:
			return nil, rpc.Invalid("prompt[%d]: expected text, an image, a resource or a resource link, got %q", i, p.Type)
		case r.Blob == nil:
			text.WriteString(mention(r.URI))
			fmt.Fprintf(&attached, "\n\nContent of %s:\n%s", mention(r.URI), fenced(r.Text))
		case strings.HasPrefix(r.MimeType, "image/"):
			images = append(images, attachment.Image{Data: r.Blob, Name: r.URI})
		default:
			text.WriteString(mention(r.URI))
			fmt.Fprintf(&attached, "\n\nThe content of %s is left out, as it is neither text nor an image.", mention(r.URI))
		}
	}
	blocks, err := attachment.Blocks(ctx, t.c, images...)
	if err != nil {
		return nil, rpc.Invalid("prompt: %v", err)
	}
	if whole := text.String() + attached.String(); strings.TrimSpace(whole) != "" {
		blocks = slices.Insert(blocks, 0, llm.Text(whole))
	}
	if len(blocks) == 0 {
		return nil, rpc.Invalid("the prompt is empty")
	}
	return blocks, nil
}

// mention names a file by the path that tools take.
func mention(uri string) string {
	if u, err := url.Parse(uri); err == nil && u.Scheme == "file" {
		uri = strings.TrimSuffix(u.Path+"#"+u.Fragment, "#")
	}
	return "[" + uri + "]"
}

// fenced keeps text literal in Markdown, whatever it holds.
func fenced(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
