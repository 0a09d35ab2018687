// Package picture reads PNG, JPEG, WebP and GIF files and fits them to limits.
// What it writes is an upright PNG or JPEG without Exif data, which may say where a photo was taken.
package picture

import (
	"bytes"
	"cmp"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"math"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format
)

// The media types that are written.
const (
	PNG  = "image/png"
	JPEG = "image/jpeg"
)

// File is an encoded image.
type File struct {
	Data          []byte
	MediaType     string
	Width, Height int
}

// Limits bound a file. Zero is no limit.
type Limits struct{ Pixels, Side, Bytes int }

// Probe reads a file's header alone, so its size can be refused before memory is spent on it.
func Probe(data []byte) (File, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	return File{data, "image/" + format, config.Width, config.Height}, err
}

// Upright returns the size as the image is meant to be seen.
func (f File) Upright() (width, height int) {
	if orientation(f.exif()) >= transposed {
		return f.Height, f.Width
	}
	return f.Width, f.Height
}

// Fits reports whether the file can be used as it is.
func (f File) Fits(limits Limits) bool {
	return (f.MediaType == PNG || f.MediaType == JPEG) && f.exif() == nil && f.shrinkage(limits) == 1 && len(f.Data) <= cmp.Or(limits.Bytes, math.MaxInt)
}

func (f File) shrinkage(limits Limits) float64 {
	bySide := float64(cmp.Or(limits.Side, math.MaxInt32)) / float64(max(f.Width, f.Height))
	return min(1, bySide, math.Sqrt(float64(cmp.Or(limits.Pixels, math.MaxInt))/(float64(f.Width)*float64(f.Height))))
}

// Fit decodes the whole file, of an animation the first frame, and returns it within limits.
// A drawing stays lossless if it can; otherwise quality is given up before size.
func (f File) Fit(limits Limits) (File, error) {
	facing := orientation(f.exif())
	if f.MediaType == PNG {
		f.Data = pixelChunks(f.Data)
	}
	source, _, err := image.Decode(bytes.NewReader(f.Data))
	if err != nil || facing <= 1 && f.Fits(limits) {
		return f, err
	}
	for factor, lossless := f.shrinkage(limits), f.MediaType != JPEG; ; factor, lossless = factor*0.75, false {
		side := func(full int) int { return max(1, int(float64(full)*factor+1e-6)) }
		scaled := scale(source, side(f.Width), side(f.Height))
		fitted, err := encode(turn(scaled, facing), lossless, cmp.Or(limits.Bytes, math.MaxInt))
		if err != nil || limits.Bytes == 0 || len(fitted.Data) <= limits.Bytes || fitted.Width*fitted.Height == 1 {
			return fitted, err
		}
		source = scaled
	}
}

// scale goes down by at most a half at a time, so that every pixel counts. A wide
// kernel would do that in one pass, but needs 32 bytes a pixel.
func scale(source image.Image, width, height int) image.Image {
	size := source.Bounds().Size()
	if size.X == width && size.Y == height {
		return source
	}
	if size.X > 2*width || size.Y > 2*height {
		source = scale(source, min(size.X, 2*width), min(size.Y, 2*height))
	}
	scaled := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.ApproxBiLinear.Scale(scaled, scaled.Rect, source, source.Bounds(), draw.Src, nil)
	return scaled
}

// encode returns the best encoding within maxBytes, or else the smallest.
func encode(source image.Image, lossless bool, maxBytes int) (File, error) {
	var out bytes.Buffer
	bounds := source.Bounds()
	if lossless {
		if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, source); err != nil || out.Len() <= maxBytes {
			return File{out.Bytes(), PNG, bounds.Dx(), bounds.Dy()}, err
		}
	}
	flat := image.NewRGBA(bounds)
	draw.Draw(flat, bounds, image.White, image.Point{}, draw.Src)
	draw.Draw(flat, bounds, source, bounds.Min, draw.Over)
	var err error
	for _, quality := range []int{85, 65} {
		out.Reset()
		if err = jpeg.Encode(&out, flat, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= maxBytes {
			break
		}
	}
	return File{out.Bytes(), JPEG, bounds.Dx(), bounds.Dy()}, err
}
