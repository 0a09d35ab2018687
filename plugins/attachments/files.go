package attachments

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dsh/dsh/core/attachment"
	"github.com/dsh/dsh/core/llm"
	"github.com/dsh/dsh/internal/atomicfile"
	"github.com/dsh/dsh/internal/bounded"
	"github.com/dsh/dsh/internal/picture"
)

const idPrefix = "sha256:"

func idOf(data []byte) string { return fmt.Sprintf("%s%x", idPrefix, sha256.Sum256(data)) }

// object is the path of a valid id.
func (s *store) object(id string) string {
	hash := id[len(idPrefix):]
	return filepath.Join(s.root, "objects", hash[:2], hash)
}

func write(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

// maxStored allows for an image that was stored under larger limits than today's.
func (s *store) maxStored() int64 {
	return int64(max(bounded.Asset, s.config.MaxImageBytes, s.config.NormalizedImageMaxBytes))
}

func (s *store) read(id string) (picture.File, error) {
	if hash, ok := strings.CutPrefix(id, idPrefix); !ok || len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return picture.File{}, llm.Fail("INVALID_ATTACHMENT_REF", "%.80q is not the id of an image", id)
	}
	data, err := bounded.File(s.object(id), s.maxStored())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return picture.File{}, llm.Fail("ATTACHMENT_NOT_FOUND", "the image is no longer stored")
	case err != nil:
		return picture.File{}, llm.Fail("ATTACHMENT_READ_FAILED", "the stored image cannot be read: %v", err)
	}
	file, err := picture.Probe(data)
	if err != nil || idOf(data) != id {
		return picture.File{}, llm.Fail("ATTACHMENT_CORRUPT", "the stored image is damaged")
	}
	return file, nil
}

func (s *store) ReadImage(_ context.Context, ref llm.Attachment) (attachment.Stored, error) {
	file, err := s.read(ref.ID)
	ref.MediaType, ref.Bytes, ref.Width, ref.Height = file.MediaType, len(file.Data), file.Width, file.Height
	return attachment.Stored{Ref: ref, Data: file.Data}, err
}

func (s *store) ReadImageRequest(ctx context.Context, ref llm.Attachment, policy attachment.RequestPolicy) (attachment.Variant, error) {
	limits := picture.Limits{Pixels: max(0, policy.MaxPixels), Side: max(0, policy.MaxDimension), Bytes: max(0, policy.MaxBytes)}
	file, err := s.read(ref.ID)
	if err == nil && !file.Fits(limits) {
		file, err = s.variant(ctx, ref.ID, file, limits)
	}
	return attachment.Variant{Attachment: ref, Data: file.Data, MediaType: file.MediaType, Bytes: len(file.Data), Width: file.Width, Height: file.Height}, err
}

// variant keeps what it makes, so that resuming a session scales nothing again.
func (s *store) variant(ctx context.Context, id string, file picture.File, limits picture.Limits) (picture.File, error) {
	path := filepath.Join(s.root, "scaled", fmt.Sprintf("%s-%d-%d-%d", id[len(idPrefix):], limits.Pixels, limits.Side, limits.Bytes))
	if data, err := bounded.File(path, s.maxStored()); err == nil {
		if kept, err := picture.Probe(data); err == nil {
			return kept, nil
		}
	}
	fitted, err := s.fit(ctx, "the stored image", file, limits)
	if err == nil {
		_ = write(path, fitted.Data) // it can be made again
	}
	return fitted, err
}
