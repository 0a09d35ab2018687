// Package attachment is the store of images. A message holds only a reference,
// so the log stays small and each model gets a size that suits it.
package attachment

import (
	"context"

	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/kernel"
)

// Service keeps images.
var Service = kernel.Key[Store]{Name: "attachments"}

// Store keeps images by their content. An error is an [*llm.Failure] with a code
// such as IMAGE_TOO_LARGE and a message for the user.
type Store interface {
	// ImageLimits says what SaveImages accepts.
	//
	//dsh:property
	ImageLimits() Limits
	// ValidateImage checks an image and stores nothing.
	ValidateImage(ctx context.Context, image Image) error
	// SaveImage checks an image, scales it down if it is large, and has it on disk when it returns.
	SaveImage(ctx context.Context, image Image) (*llm.Attachment, error)
	// SaveImages saves the images of one message, or none if one is refused.
	SaveImages(ctx context.Context, images []Image) ([]*llm.Attachment, error)
	// ReadImage returns the stored bytes, checked against the id. Of ref only the id is needed.
	ReadImage(ctx context.Context, ref llm.Attachment) (Stored, error)
	// ReadImageRequest returns the image within a model's limits. The same arguments give the same bytes.
	ReadImageRequest(ctx context.Context, ref llm.Attachment, policy RequestPolicy) (Variant, error)
}

// Limits bound what is accepted, before any scaling.
type Limits struct {
	MaxImageBytes        int      `json:"maxImageBytes"`
	MaxImagesPerMessage  int      `json:"maxImagesPerMessage"`
	MaxMessageImageBytes int      `json:"maxMessageImageBytes"`
	MaxImagePixels       int      `json:"maxImagePixels"`
	MaxImageDimension    int      `json:"maxImageDimension"`
	MediaTypes           []string `json:"mediaTypes"`
}

// Image is a PNG, JPEG, WebP or GIF file.
type Image struct {
	Data []byte `json:"data"`
	// MediaType, if it is given, must be what Data holds.
	MediaType string `json:"mediaType,omitzero"`
	// Name is for display. Folders are dropped from it.
	Name string `json:"name,omitzero"`
}

// Stored is an image as it is kept.
type Stored struct {
	Ref  llm.Attachment `json:"ref"`
	Data []byte         `json:"data"`
}

// RequestPolicy is a model's limits for one image. Zero is no limit.
type RequestPolicy struct {
	MaxPixels    int `json:"maxPixels"`
	MaxBytes     int `json:"maxBytes"`
	MaxDimension int `json:"maxDimension,omitzero"`
}

// Variant is an image as a model gets it: a PNG or a JPEG.
type Variant struct {
	Attachment llm.Attachment `json:"attachment"`
	Data       []byte         `json:"data"`
	MediaType  string         `json:"mediaType"`
	Bytes      int            `json:"bytes"`
	Width      int            `json:"width"`
	Height     int            `json:"height"`
}

// Blocks saves a message's images, as from a paste, and returns the blocks to put in it.
func Blocks(ctx context.Context, c *kernel.Context, images ...Image) ([]llm.Block, error) {
	if len(images) == 0 {
		return nil, nil
	}
	store, ok := Service.Lookup(c)
	if !ok {
		return nil, llm.Fail("ATTACHMENT_WRITE_FAILED", "images can't be kept while the row attachment-local is disabled")
	}
	refs, err := store.SaveImages(ctx, images)
	if err != nil {
		return nil, err
	}
	blocks := make([]llm.Block, len(refs))
	for i, ref := range refs {
		blocks[i] = llm.Block{Type: llm.ImageBlock, Attachment: ref}
	}
	return blocks, nil
}
