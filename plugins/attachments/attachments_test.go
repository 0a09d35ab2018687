package attachments

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
)

func newStore(t *testing.T) *store {
	return &store{Config{
		MaxImageBytes: 5000, MaxImagesPerMessage: 3, MaxMessageImageBytes: 9000, MaxImagePixels: 20_000, MaxImageDimension: 400,
		NormalizedImageMaxDimension: 100, NormalizedImageMaxBytes: 5000,
	}, t.TempDir(), make(chan struct{}, 1)}
}

func gray(width, height int) attachment.Image {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height)))
	return attachment.Image{Data: data.Bytes(), Name: `C:\shots/a.png`}
}

func code(err error) string {
	if err == nil {
		return "no error"
	}
	return llm.FailureOf(err).Code
}

func TestARefusedImageStoresNoneOfItsMessage(t *testing.T) {
	t.Parallel()
	s, good, large := newStore(t), gray(5, 5), attachment.Image{Data: make([]byte, 5001)}
	for want, images := range map[string][]attachment.Image{
		"TOO_MANY_IMAGES":           {good, good, good},
		"IMAGES_TOO_LARGE":          {large, large},
		"IMAGE_TOO_LARGE":           {large},
		"UNSUPPORTED_IMAGE_TYPE":    {{Data: []byte("<svg/>")}},
		"IMAGE_TYPE_MISMATCH":       {{Data: good.Data, MediaType: "image/gif"}},
		"INVALID_IMAGE":             {{Data: good.Data[:45]}},
		"IMAGE_DIMENSION_TOO_LARGE": {{Data: gray(401, 1).Data[:45]}}, // by its header alone
		"IMAGE_TOO_MANY_PIXELS":     {{Data: gray(200, 200).Data[:45]}},
	} {
		if _, err := s.SaveImages(t.Context(), append([]attachment.Image{good}, images...)); code(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if left, _ := os.ReadDir(s.root); len(left) > 0 {
		t.Errorf("stored %v", left)
	}
}

func TestSavingAndReading(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	ref, err := s.SaveImage(t.Context(), gray(200, 50))
	if err != nil || ref.Name != "a.png" || ref.Width != 100 || ref.Height != 25 || *ref.Original != (llm.Dimensions{Width: 200, Height: 50}) {
		t.Fatal(ref, err)
	}
	stored, err := s.ReadImage(t.Context(), llm.Attachment{ID: ref.ID})
	if err != nil || len(stored.Data) != ref.Bytes || stored.Ref.MediaType != "image/png" {
		t.Error(stored.Ref, err)
	}
	for range 2 {
		if small, err := s.ReadImageRequest(t.Context(), *ref, attachment.RequestPolicy{MaxPixels: 400}); small.Width != 40 || small.Height != 10 {
			t.Error(small.Width, small.Height, err)
		}
	}

	if err := os.WriteFile(filepath.Join(s.root, "objects", ref.ID[7:9], ref.ID[7:]), gray(1, 1).Data, 0o600); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{ref.ID: "ATTACHMENT_CORRUPT", idOf(nil): "ATTACHMENT_NOT_FOUND", ref.ID[:68] + "/..": "INVALID_ATTACHMENT_REF", "": "INVALID_ATTACHMENT_REF"} {
		if _, err := s.ReadImage(t.Context(), llm.Attachment{ID: id}); code(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
