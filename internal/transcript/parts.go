package transcript

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/jsonx"
)

// Part is an image, or else text.
type Part struct {
	Text      string
	MediaType string
	Image     []byte
}

// Parts returns the text and images among blocks. A note stands in for an image
// that is not sent. Neighbouring texts are joined, and blank ones left out.
func (e *Entry) Parts(blocks []llm.Block) []Part {
	var parts []Part
	var texts []string
	flush := func() {
		if text := strings.Join(texts, ""); strings.TrimSpace(text) != "" {
			parts = append(parts, Part{Text: text})
		}
		texts = texts[:0]
	}
	for i := range blocks {
		switch block := &blocks[i]; block.Type {
		case llm.TextBlock:
			texts = append(texts, block.Text)
		case llm.ImageBlock:
			if part := e.Before.gallery.show(block.Attachment); part.Image == nil {
				texts = append(texts, part.Text)
			} else {
				flush()
				parts = append(parts, part)
			}
		}
	}
	flush()
	return parts
}

// Result returns the parts of a call's result, of which there is at least one.
func (e *Entry) Result(call Call) []Part {
	if parts := e.Parts(call.Result.Content); len(parts) > 0 {
		return parts
	}
	return []Part{{Text: "(no output)"}}
}

// Plain returns the text of parts that hold no image.
func Plain(parts []Part) (text string, ok bool) {
	return parts[0].Text, len(parts) == 1 && parts[0].Image == nil
}

// AppendParts adds a JSON list of parts, which must not be empty.
func AppendParts(dst []byte, parts []Part, textType string, appendImage func([]byte, Part) []byte) []byte {
	dst = append(dst, '[')
	for _, part := range parts {
		if part.Image != nil {
			dst = append(appendImage(dst, part), ',')
		} else {
			dst = jsonx.AppendString(append(dst, `{"type":`...), textType)
			dst = append(jsonx.AppendString(append(dst, `,"text":`...), part.Text), "},"...)
		}
	}
	dst[len(dst)-1] = ']'
	return dst
}

// AppendURL adds an image as a quoted data URL.
func (p Part) AppendURL(dst []byte) []byte {
	dst = jsonx.AppendString(dst, "data:"+p.MediaType+";base64,")
	return append(base64.StdEncoding.AppendEncode(dst[:len(dst)-1], p.Image), '"')
}

// gallery decides which images of a history are sent. Over a limit the oldest go,
// down to half of it, so that the prompt cache is lost seldom and not at every image.
type gallery struct {
	limits llm.ImageLimits // zero if the model takes no images
	load   func(*llm.Attachment) (string, []byte, error)
	shown  []*llm.Attachment
	bytes  int
	gone   map[*llm.Attachment]bool
	// interrupted says that a cancellation left a note in place of an image.
	interrupted bool
	started     bool
}

// admit takes in the images of new messages, and reports whether the earlier encoding still stands.
func (g *gallery) admit(ctx context.Context, images *llm.Images, messages []*llm.Message) bool {
	var limits llm.ImageLimits
	if images != nil {
		limits = images.ImageLimits
	}
	if g.started && limits != g.limits {
		return false
	}
	if g.started, g.limits = true, limits; images == nil {
		return true
	}
	g.load = func(image *llm.Attachment) (string, []byte, error) {
		mediaType, data, err := images.Load(ctx, image)
		g.interrupted = g.interrupted || err != nil && ctx.Err() != nil
		return mediaType, data, err
	}
	before := len(g.gone)
	for _, message := range messages {
		g.count(message.Content)
	}
	return len(g.gone) == before
}

func (g *gallery) count(blocks []llm.Block) {
	for i := range blocks {
		g.count(blocks[i].Content)
		image := blocks[i].Attachment
		if blocks[i].Type != llm.ImageBlock || image == nil {
			continue
		}
		g.shown, g.bytes = append(g.shown, image), g.bytes+g.size(image)
		if len(g.shown) > g.limits.MaxCount || g.bytes > g.limits.MaxTotalBytes {
			g.thin()
		}
	}
}

func (g *gallery) thin() {
	if g.gone == nil {
		g.gone = map[*llm.Attachment]bool{}
	}
	for len(g.shown) > 1 && (len(g.shown) > g.limits.MaxCount/2 || g.bytes > g.limits.MaxTotalBytes/2) {
		g.gone[g.shown[0]], g.bytes = true, g.bytes-g.size(g.shown[0])
		g.shown = g.shown[1:]
	}
}

// size is at least what an image adds to a request. One that has to be encoded anew counts in full.
func (g *gallery) size(image *llm.Attachment) int {
	size := g.limits.MaxBytes
	if image.Width*image.Height <= g.limits.MaxPixels && max(image.Width, image.Height) <= g.limits.MaxDimension &&
		slices.Contains([]string{"image/png", "image/jpeg"}, image.MediaType) {
		size = min(size, image.Bytes)
	}
	return base64.StdEncoding.EncodedLen(size)
}

func (g *gallery) show(image *llm.Attachment) Part {
	name, why := "", "this model takes only text. Tell the user if you need to see it"
	if image != nil && image.Name != "" {
		name = fmt.Sprintf(" %q", image.Name)
	}
	switch {
	case g.load == nil || image == nil:
	case g.gone[image]:
		why = "newer images have taken its room"
	default:
		mediaType, data, err := g.load(image)
		if err == nil {
			return Part{MediaType: mediaType, Image: data}
		}
		why = err.Error()
	}
	return Part{Text: "\n[The image" + name + " is left out: " + why + ".]\n"}
}
