package providers

import (
	"context"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

const (
	// maxImageSide is the longest side that Anthropic takes in a request with over 20 images.
	maxImageSide = 2000
	// maxImages is the most that every provider takes in one request.
	maxImages = 100
)

var (
	textOnly      = []string{"text"}
	textAndImages = []string{"text", "image"}
)

// imagesFor returns nil for a model that takes none.
func imagesFor(c *kernel.Context, model *llm.Model, limits llm.ImageLimits) *llm.Images {
	if !model.TakesImages() {
		return nil
	}
	policy := attachment.RequestPolicy{MaxPixels: limits.MaxPixels, MaxBytes: limits.MaxBytes, MaxDimension: limits.MaxDimension}
	return &llm.Images{ImageLimits: limits, Load: func(ctx context.Context, image *llm.Attachment) (string, []byte, error) {
		store, ok := attachment.Service.Lookup(c)
		if !ok {
			return "", nil, llm.Fail("ATTACHMENT_READ_FAILED", "the row attachment-local is disabled")
		}
		variant, err := store.ReadImageRequest(ctx, *image, policy)
		return variant.MediaType, variant.Data, err
	}}
}
