package mcp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// outcome is the value of a call of a server's tool.
type outcome struct {
	Content           []content `json:"content"`
	StructuredContent any       `json:"structuredContent,omitzero"`
}

// content is a block of any of the protocol's types.
type content struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitzero"`
	MIMEType string    `json:"mimeType,omitzero"`
	Data     string    `json:"data,omitzero"`
	URI      string    `json:"uri,omitzero"`
	Name     string    `json:"name,omitzero"`
	Resource *resource `json:"resource,omitzero"`
	// Image is where an image's data has been stored.
	Image *llm.Attachment `json:"attachment,omitzero"`
}

type resource struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType,omitzero"`
	Text     string `json:"text,omitzero"`
	Blob     string `json:"blob,omitzero"`
}

func (o outcome) text() string {
	if text := joined(o.Content, content.text); text != "" {
		return text
	}
	if o.StructuredContent != nil {
		return string(jsonx.Must(o.StructuredContent))
	}
	return "(no output)"
}

// keepImages stores the images. One that is refused, or one too many, stays a note.
func (o outcome) keepImages(ctx context.Context, store attachment.Store) {
	room := store.ImageLimits().MaxImagesPerMessage
	for i := range o.Content {
		c := &o.Content[i]
		encoded := c.Data
		if c.Resource != nil && strings.HasPrefix(c.Resource.MIMEType, "image/") {
			encoded = c.Resource.Blob
		} else if c.Type != "image" {
			continue
		}
		if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && room > 0 {
			room--
			c.Image, _ = store.SaveImage(ctx, attachment.Image{Data: data})
		}
	}
}

func (o outcome) blocks() []llm.Block {
	blocks := []llm.Block{llm.Text(o.text())}
	for _, c := range o.Content {
		if c.Image != nil {
			blocks = append(blocks, llm.Block{Type: llm.ImageBlock, Attachment: c.Image})
		}
	}
	return blocks
}

func (c content) text() string {
	switch {
	case c.Type == "text":
		return c.Text
	case c.Image != nil:
		return fmt.Sprintf("[%s, %dx%d]", c.Image.MediaType, c.Image.Width, c.Image.Height)
	case c.Type == "resource_link":
		return fmt.Sprintf("[resource %s: %s]", c.Name, c.URI)
	case c.Resource != nil:
		return c.Resource.text()
	}
	return notShown(cmp.Or(c.MIMEType, c.Type), c.Data)
}

func (r resource) text() string {
	if r.Blob != "" {
		return r.URI + " " + notShown(cmp.Or(r.MIMEType, "binary"), r.Blob)
	}
	return r.Text
}

func notShown(kind, encoded string) string {
	return fmt.Sprintf("[%s, %d bytes, not shown]", kind, len(strings.TrimRight(encoded, "="))*3/4)
}

func joined[T any](items []T, line func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return strings.Join(lines, "\n")
}
