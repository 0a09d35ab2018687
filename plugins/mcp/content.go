package mcp

import (
	"cmp"
	"fmt"
	"strings"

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

func (c content) text() string {
	switch {
	case c.Type == "text":
		return c.Text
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

func notShown(kind, base64 string) string {
	return fmt.Sprintf("[%s, %d bytes, not shown]", kind, len(strings.TrimRight(base64, "="))*3/4)
}

func joined[T any](items []T, line func(T) string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return strings.Join(lines, "\n")
}
