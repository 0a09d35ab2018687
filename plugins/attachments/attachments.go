// Package attachments keeps images in the home, each under the hash of its bytes.
//
// An image's size is checked before it is decoded, a reference is handed out only
// once its bytes are on disk, and bytes that are read are checked against their id.
package attachments

import (
	"cmp"
	"context"
	"errors"
	"image"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/cut"
	"github.com/dsh/dsh/internal/inert"
	"github.com/dsh/dsh/internal/picture"
	"github.com/dsh/dsh/kernel"
)

// Config bounds what is accepted, and the size at which it is kept.
type Config struct {
	DshHome                     string `json:"dshHome,omitzero"`
	MaxImageBytes               int    `json:"maxImageBytes"`
	MaxImagesPerMessage         int    `json:"maxImagesPerMessage"`
	MaxMessageImageBytes        int    `json:"maxMessageImageBytes"`
	MaxImagePixels              int    `json:"maxImagePixels"`
	MaxImageDimension           int    `json:"maxImageDimension"`
	NormalizedImageMaxDimension int    `json:"normalizedImageMaxDimension"`
	NormalizedImageMaxBytes     int    `json:"normalizedImageMaxBytes"`
	ImageCompressionConcurrency int    `json:"imageCompressionConcurrency"`
}

// Validate checks the limits.
func (c *Config) Validate() error {
	if min(c.MaxImageBytes, c.MaxImagesPerMessage, c.MaxMessageImageBytes, c.MaxImagePixels, c.MaxImageDimension,
		c.NormalizedImageMaxDimension, c.NormalizedImageMaxBytes, c.ImageCompressionConcurrency) < 1 {
		return errors.New("every limit must be at least 1")
	}
	return nil
}

// Plugin is the row attachment-local.
var Plugin = kernel.Define(kernel.Spec[Config]{
	Name:  "@deepseek-ai/dsh-attachment-local",
	Needs: []kernel.Dep{launch.Service},
	Defaults: Config{
		MaxImageBytes: 20 << 20, MaxImagesPerMessage: 20, MaxMessageImageBytes: 200 << 20, MaxImagePixels: 64_000_000, MaxImageDimension: 8192,
		NormalizedImageMaxDimension: 2048, NormalizedImageMaxBytes: 4 << 20, ImageCompressionConcurrency: 2,
	},
	Setup: func(c *kernel.Context, config Config) error {
		root := filepath.Join(cmp.Or(config.DshHome, launch.Service.Get(c).Home), "attachments", "v1")
		return attachment.Service.Provide(c, &store{config, root, make(chan struct{}, config.ImageCompressionConcurrency)})
	},
})

type store struct {
	config Config
	root   string
	// decoding has a place for each image that may be in memory whole.
	decoding chan struct{}
}

func (s *store) ImageLimits() attachment.Limits {
	c := &s.config
	return attachment.Limits{
		MaxImageBytes: c.MaxImageBytes, MaxImagesPerMessage: c.MaxImagesPerMessage, MaxMessageImageBytes: c.MaxMessageImageBytes,
		MaxImagePixels: c.MaxImagePixels, MaxImageDimension: c.MaxImageDimension,
		MediaTypes: []string{picture.PNG, picture.JPEG, "image/webp", "image/gif"},
	}
}

func (s *store) ValidateImage(ctx context.Context, image attachment.Image) error {
	_, err := s.prepare(ctx, image)
	return err
}

func (s *store) SaveImage(ctx context.Context, image attachment.Image) (*llm.Attachment, error) {
	refs, err := s.SaveImages(ctx, []attachment.Image{image})
	if err != nil {
		return nil, err
	}
	return refs[0], nil
}

func (s *store) SaveImages(ctx context.Context, images []attachment.Image) ([]*llm.Attachment, error) {
	total := 0
	for _, image := range images {
		total += len(image.Data)
	}
	switch {
	case len(images) > s.config.MaxImagesPerMessage:
		return nil, llm.Fail("TOO_MANY_IMAGES", "a message takes at most %d images, not %d", s.config.MaxImagesPerMessage, len(images))
	case total > s.config.MaxMessageImageBytes:
		return nil, llm.Fail("IMAGES_TOO_LARGE", "a message's images take at most %d bytes together, not %d", s.config.MaxMessageImageBytes, total)
	}
	prepared, refs := make([]attachment.Stored, len(images)), make([]*llm.Attachment, len(images))
	for i, image := range images {
		var err error
		if prepared[i], err = s.prepare(ctx, image); err != nil {
			return nil, err
		}
	}
	for i, image := range prepared {
		if err := write(s.object(image.Ref.ID), image.Data); err != nil {
			return nil, llm.Fail("ATTACHMENT_WRITE_FAILED", "the image cannot be stored: %v", err)
		}
		refs[i] = new(image.Ref)
	}
	return refs, nil
}

// prepare returns an image as it would be stored.
func (s *store) prepare(ctx context.Context, image attachment.Image) (attachment.Stored, error) {
	name := inert.Text(cut.Head(image.Name[strings.LastIndexAny(image.Name, `/\`)+1:], 255))
	subject := cmp.Or(name, "the image")
	given, err := s.check(subject, image)
	if err != nil {
		return attachment.Stored{}, err
	}
	kept, err := s.fit(ctx, subject, given, picture.Limits{Side: s.config.NormalizedImageMaxDimension, Bytes: s.config.NormalizedImageMaxBytes})
	if err != nil {
		return attachment.Stored{}, err
	}
	ref := llm.Attachment{ID: idOf(kept.Data), MediaType: kept.MediaType, Bytes: len(kept.Data), Width: kept.Width, Height: kept.Height, Name: name}
	if width, height := given.Upright(); width != kept.Width || height != kept.Height {
		ref.Original = &llm.Dimensions{Width: width, Height: height}
	}
	return attachment.Stored{Ref: ref, Data: kept.Data}, nil
}

func (s *store) check(subject string, given attachment.Image) (picture.File, error) {
	if len(given.Data) > s.config.MaxImageBytes {
		return picture.File{}, llm.Fail("IMAGE_TOO_LARGE", "%s has %d bytes, and the limit is %d", subject, len(given.Data), s.config.MaxImageBytes)
	}
	file, err := picture.Probe(given.Data)
	switch {
	case errors.Is(err, image.ErrFormat) || err == nil && !slices.Contains(s.ImageLimits().MediaTypes, file.MediaType):
		err = llm.Fail("UNSUPPORTED_IMAGE_TYPE", "%s is not a PNG, JPEG, WebP or GIF file", subject)
	case err != nil:
		err = damaged(subject, err)
	case file.Width < 1 || file.Height < 1:
		err = damaged(subject, errors.New("it has no pixels"))
	case given.MediaType != "" && given.MediaType != file.MediaType:
		err = llm.Fail("IMAGE_TYPE_MISMATCH", "%s is %s, not %q", subject, file.MediaType, given.MediaType)
	case max(file.Width, file.Height) > s.config.MaxImageDimension:
		err = llm.Fail("IMAGE_DIMENSION_TOO_LARGE", "%s is %dx%d, and the limit is %d pixels a side; crop or scale it", subject, file.Width, file.Height, s.config.MaxImageDimension)
	case file.Width*file.Height > s.config.MaxImagePixels:
		err = llm.Fail("IMAGE_TOO_MANY_PIXELS", "%s is %dx%d, and the limit is %d pixels; crop or scale it", subject, file.Width, file.Height, s.config.MaxImagePixels)
	}
	return file, err
}

func damaged(subject string, err error) error {
	return llm.Fail("INVALID_IMAGE", "%s cannot be decoded: %v", subject, err)
}

func (s *store) fit(ctx context.Context, subject string, file picture.File, limits picture.Limits) (picture.File, error) {
	select {
	case s.decoding <- struct{}{}:
		defer func() { <-s.decoding }()
	case <-ctx.Done():
		return picture.File{}, ctx.Err()
	}
	fitted, err := file.Fit(limits)
	if err != nil {
		err = damaged(subject, err)
	}
	return fitted, err
}
